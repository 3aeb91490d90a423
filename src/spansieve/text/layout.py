"""A document's words and sentences: those that it brings, or else the splitter's."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from spansieve.core.document import Document, Range
from spansieve.text.broken_words import has_broken_words, join_broken
from spansieve.text.casing import is_recased, with_cased_abbreviations
from spansieve.text.lines import without_bullets
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.ranges import Offsets, Ranges
from spansieve.text.scripts import is_unspaced
from spansieve.text.splitter import Splitter


@dataclass(frozen=True)
class Layout:
    words: Ranges  # in characters
    sentences: Sequence[Range]  # in words; together they cover every word
    # Words that continue one of the document's own words, so that no entity should start at them.
    continuations: frozenset[int] = frozenset()

    @property
    def starts(self) -> Offsets:
        return self.words.starts

    @property
    def ends(self) -> Offsets:
        return self.words.ends

    @cached_property
    def _starts(self) -> list[int]:
        return list(self.starts.tolist())

    @cached_property
    def _ends(self) -> list[int]:
        return list(self.ends.tolist())

    def touched(self, start: int, end: int) -> Range:
        """The words that overlap a character range."""
        return bisect_right(self._ends, start), bisect_left(self._starts, end)

    def characters(self, first: int, last: int) -> Range:
        """The character range of words `[first, last)`."""
        return self.starts.item(first), self.ends.item(last - 1)

    def sentence_of(self, word: int) -> int:
        return bisect_right(self.sentences, word, key=lambda sentence: sentence[0]) - 1

    def span(self, start: int, end: int) -> Range | None:
        """The words that make up exactly this character range, if they do and are in one sentence."""
        first, last = self.touched(start, end)
        if first >= last or self.characters(first, last) != (start, end):
            return None
        return (first, last) if last <= self.sentences[self.sentence_of(first)][1] else None


def lay_out(
    document: Document, splitter: Splitter, tokenizer: PieceTokenizer | None = None, recase: str = "none"
) -> Layout:
    """A model gives its `tokenizer`, whose vocabulary tells a broken word from a compound, and its `recase`."""
    text = document.text
    continuations: frozenset[int] = frozenset()
    if document.words is None:
        recases = tokenizer is not None and is_recased(text, tokenizer, recase)
        cased = with_cased_abbreviations(text, splitter.more_abbreviations) if recases else text
        words = raw_words(cased, splitter, tokenizer)
    elif is_unspaced(text):
        words, continuations = _cut_unspaced(text, document.words, splitter)
    else:
        words = Ranges.of(document.words)
    if document.sentences is None:
        return Layout(words, splitter.sentences(text, words), continuations)
    # Words between the given sentences make sentences of their own, and are not lost.
    edges = set(words.starts.searchsorted([edge for sentence in document.sentences for edge in sentence]).tolist())
    return Layout(words, list(pairwise(sorted(edges | {0, len(words)}))), continuations)


def raw_words(text: str, splitter: Splitter, tokenizer: PieceTokenizer | None = None) -> Ranges:
    """The splitter's words, less what only lays them out: the bullets of a list, and the breaks within words."""
    words = splitter.words(text)
    if splitter.broken_words and has_broken_words(text):
        words = Ranges.of(join_broken(text, words, splitter.hyphens, tokenizer))
    return without_bullets(text, words) if splitter.lines_end_sentences else words


def _cut_unspaced(text: str, given: Sequence[Range], splitter: Splitter) -> tuple[Ranges, frozenset[int]]:
    """Cut Chinese, Japanese or Thai words as raw text will be cut, so that the model sees one kind of word."""
    words: list[Range] = []
    continuations: set[int] = set()
    for start, end in given:
        word = text[start:end]
        parts = splitter.words(word).starts.tolist() if is_unspaced(word) else []
        edges = [start, *(start + part_start for part_start in parts[1:]), end]
        continuations.update(range(len(words) + 1, len(words) + len(edges) - 1))
        words.extend(pairwise(edges))
    return Ranges.of(words), frozenset(continuations)
