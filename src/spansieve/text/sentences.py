"""Where sentences end."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from spansieve.core.document import Range
from spansieve.text.abbreviations import is_doubtful
from spansieve.text.lines import LINE_BREAK, Lines, is_plain

_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"""[\p{Pe}\p{Pf}"']+""")
_UNSPACED_STOPS = "。！？｡"


def find_sentences(text: str, words: Sequence[Range], *, stops: bool, lines: bool, cells: bool) -> list[Range]:
    """Ranges of word indices that cover all the words. An empty line always ends a sentence."""
    edges = {0, len(words), *(_after_stops(text, words) if stops else ())}
    if not is_plain(text):
        layout = Lines(text)
        for offset in (*layout.paragraphs(), *(layout.ends() if lines else ()), *(layout.cells() if cells else ())):
            index = bisect_left(words, (offset, 0))
            if index == 0 or words[index - 1][1] <= offset:  # not within a word that is broken over two lines
                edges.add(index)
    return list(pairwise(sorted(edges)))


def _after_stops(text: str, words: Sequence[Range]) -> Iterator[int]:
    stop = ""
    for index, ((start, end), (next_start, next_end)) in enumerate(pairwise(words), 1):
        word = text[start:end]
        if word.isalnum():
            stop = ""
        elif _STOP.fullmatch(word):
            stop = word
        elif not _CLOSER.fullmatch(word):
            stop = ""
        if not stop:
            continue
        gap, following = text[end:next_start], text[next_start:next_end]
        if stop[-1] in _UNSPACED_STOPS:
            stopped = not _CLOSER.fullmatch(following)
        elif not gap or following[0].islower() or _closes(text, following, next_end):
            stopped = False
        else:
            is_attached = index > 1 and words[index - 2][1] == start and (gap == " " or LINE_BREAK.search(gap))
            stopped = not (is_attached and is_doubtful(text[slice(*words[index - 2])], word, following))
        if stopped:
            yield index
            stop = ""


def _closes(text: str, word: str, end: int) -> bool:
    """Whether a word is a closing mark that stands apart, as in tokenised text."""
    return _CLOSER.fullmatch(word) is not None and not text[end : end + 1].strip()
