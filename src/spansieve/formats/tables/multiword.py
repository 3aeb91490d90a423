"""CoNLL-U's multiword tokens, such as `al` for the words `a` and `el`."""

from collections.abc import Mapping, Sequence

from spansieve.core.errors import quote
from spansieve.core.tags import Span
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.sentences import Sentence


def as_written(sentence: Sentence, tokens: Mapping[int, tuple[int, str]], context: ReadContext) -> Sentence:
    """Put each token in the place of its words where they do not spell it, so that the text stays as it was written.

    `tokens` has, at the index of each token's first word, the number of its words and its form.
    """
    words: list[str] = []
    places: list[int] = []  # for each old word, its new index
    while (index := len(places)) < len(sentence.words):
        count, form = tokens.get(index, (1, sentence.words[index]))
        if "".join(sentence.words[index : index + count]) == form:
            count, form = 1, sentence.words[index]
        places += [len(words)] * count
        words.append(form)
    spans = [Span(places[start], places[end - 1] + 1, label) for start, end, label in sentence.spans]
    for old, new in zip(sentence.spans, spans, strict=True):
        if _is_within_token(places, old.start) or _is_within_token(places, old.end):
            message = (
                f"the entity {quote(' '.join(sentence.words[old.start : old.end]))} has only part of a contraction, "
                f"and became {quote(' '.join(words[new.start : new.end]))}."
            )
            context.note("widened_entity", context.place(sentence.line), message)
    return Sentence(words, spans, sentence.line, sentence.text)


def _is_within_token(places: Sequence[int], edge: int) -> bool:
    return 0 < edge < len(places) and places[edge - 1] == places[edge]
