"""Fitting any number of words to an encoder that takes a limited number of pieces."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, Self

from spansieve.core.document import Range
from spansieve.options.spec import ModelSpec
from spansieve.text.features.base import WordFeature
from spansieve.text.layout import Layout
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.spelling import respelt

# A longer sentence goes through the network in several passages, which bounds the network's memory.
PASSAGE_WORDS = 512
_MARGIN = 32


@dataclass(frozen=True, slots=True)
class Window:
    pieces: tuple[int, ...] | tuple[str, ...]  # ids; or for an encoder that takes whole words, their spellings
    firsts: tuple[int, ...]  # the place of the first piece of each word that takes its vector from this window


@dataclass(frozen=True, slots=True)
class Passage:
    """Consecutive words of one sentence, which the heads score at once."""

    length: int  # in words
    features: tuple[tuple[int, ...], ...]  # for each word feature, a value for each word
    windows: tuple[Window, ...]

    @property
    def widest(self) -> int:
        return max([len(window.pieces) for window in self.windows])


class DocumentPieces:
    """The pieces of one document, from which passages are cut. Context therefore never leaves the document."""

    def __init__(
        self,
        text: str,
        layout: Layout,
        tokenizer: PieceTokenizer,
        window: int,
        context: int,
        features: Iterable[WordFeature] = (),
        *,
        recase: str = "none",
        unspaced_pieces: bool = False,
        whole_words: bool = False,
    ) -> None:
        shown, ranges = respelt(text, layout, tokenizer, recase)
        words = ranges.texts(shown)
        self._features = [
            tuple(each.values(text, layout.words) if each.reads_original else each.values(shown, ranges))
            for each in features
        ]
        self._pieces: tuple[Any, ...]
        self._offsets: Sequence[int]
        if whole_words:
            self._pieces, self._offsets = tuple(words), range(len(words) + 1)
        else:
            by_word = tokenizer.split(words, unspaced_pieces)
            self._pieces, self._offsets = tuple(chain.from_iterable(by_word)), [0, *accumulate(map(len, by_word))]
        self._prefix, self._suffix = ((), ()) if whole_words else (tuple(tokenizer.prefix), tuple(tokenizer.suffix))
        self._room = window - len(self._prefix) - len(self._suffix)
        self._context = context

    @classmethod
    def for_model(
        cls, text: str, layout: Layout, tokenizer: PieceTokenizer, spec: ModelSpec, features: Iterable[WordFeature]
    ) -> Self:
        """The input that a model takes. Training and prediction both come here, so they cannot differ."""
        return cls(
            text,
            layout,
            tokenizer,
            spec.window,
            spec.context,
            features,
            recase=spec.recase,
            unspaced_pieces=spec.unspaced_pieces,
            whole_words=spec.whole_words,
        )

    def passage(self, sentence: Range, words: Range) -> Passage:
        """Overlapping windows for some words of a sentence. Each word has a margin of text on both sides."""
        offsets, room = self._offsets, self._room
        features = tuple([values[words[0] : words[1]] for values in self._features])
        low, high = offsets[sentence[0]], offsets[sentence[1]]
        if not self._context and words == sentence and high - low <= room:  # nearly always
            shift = len(self._prefix) - low
            window = Window(
                self._prefix + self._pieces[low:high] + self._suffix, _shifted(offsets[words[0] : words[1]], shift)
            )
            return Passage(words[1] - words[0], features, (window,))
        low = offsets[bisect_left(offsets, offsets[sentence[0]] - self._context)]
        high = offsets[bisect_right(offsets, offsets[sentence[1]] + self._context) - 1]
        margin = min(_MARGIN, room // 4)
        windows = []
        word, last = words
        while word < last:
            start = max(low, min(offsets[word] - margin, high - room))
            end = min(high, start + room)
            following = bisect_left(offsets, end if end == high else end - margin, word + 1, last)
            firsts = _shifted(offsets[word:following], len(self._prefix) - start)
            windows.append(Window(self._prefix + self._pieces[start:end] + self._suffix, firsts))
            word = following
        return Passage(last - words[0], features, tuple(windows))


def _shifted(offsets: Sequence[int], shift: int) -> tuple[int, ...]:
    return tuple([offset + shift for offset in offsets])
