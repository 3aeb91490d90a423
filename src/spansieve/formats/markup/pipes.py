"""spaCy's sentence-a-line files, where each word is `word|tag` or `word|POS|tag`."""

from collections import Counter
from collections.abc import Iterator

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.format import Reader
from spansieve.formats.common.sentences import Sentence, make_document
from spansieve.formats.common.stream import MAX_LINE, SPACED, InputStream, sample_lines
from spansieve.formats.common.tag_values import parse_tag, spans_of_tags


def looks_like_pipes(stream: InputStream, context: ReadContext) -> bool:
    lines = [SPACED.findall(line) for line in sample_lines(stream)]
    tagged = [sum("|" in token[1:] and bool(parse_tag(token.rpartition("|")[2])) for token in line) for line in lines]
    return max(tagged, default=0) > 1 and 2 * sum(tagged) > sum(map(len, lines))


def read_pipes(stream: InputStream, context: ReadContext) -> Iterator[Document]:
    counts = Counter(token.count("|") for token in SPACED.findall(stream.head().replace("\n", " ")))
    pipes = max([1, *(count for count, _ in counts.most_common(1))])
    for number, line in enumerate(stream.lines(MAX_LINE), start=1):
        tokens = [token.rsplit("|", pipes) for token in SPACED.findall(line)]
        for token in tokens:
            if len(token) <= pipes:
                raise InputError(
                    f"{context.place(number)}: {quote('|'.join(token))} lacks some of the {pipes + 1} parts that "
                    "other words have. Write each as word|tag or word|POS|tag."
                )
        if tokens:
            spans = spans_of_tags([token[-1] for token in tokens], number, context, context.options.tag_names)
            yield make_document([Sentence([token[0] for token in tokens], spans, number)], context)


READER = Reader(read_pipes, looks_like_pipes)
