"""A document's words and sentences: those of its file, or else those that a model would use."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from spansieve.core.document import Document, Entity, Range

if TYPE_CHECKING:
    from spansieve.text.splitter import Splitter

_START, _END = itemgetter(0), itemgetter(1)


class Segments(NamedTuple):
    """Words and sentences are ranges of characters."""

    document: Document
    words: Sequence[Range]
    sentences: Sequence[Range]

    def words_within(self, start: int, end: int) -> Range:
        """The indices of the words that these characters touch."""
        return bisect_right(self.words, start, key=_END), bisect_left(self.words, end, key=_START)

    def covering(self, entity: Entity) -> Range:
        return self.words_within(entity.start, entity.end)

    def is_aligned(self, entity: Entity) -> bool:
        start, end = self.covering(entity)
        return start < end and self.words[start][0] == entity.start and self.words[end - 1][1] == entity.end

    def place(self, offset: int) -> str:
        return self.document.place(offset)


def segment(document: Document) -> Segments:
    words = _splitter().words(document.text) if document.words is None else document.words
    sentences = document.sentences
    if sentences is None:
        indices = _splitter().sentences(document.text, words)
        sentences = [(words[start][0], words[end - 1][1]) for start, end in indices]
    return Segments(document, words, sentences)


@cache
def _splitter() -> "Splitter":
    from spansieve.text.splitter import Splitter  # most column files never need it

    return Splitter()
