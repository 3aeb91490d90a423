"""Fitting any number of words to an encoder that takes a limited number of pieces."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from spansieve.core.document import Range
from spansieve.options.spec import ModelSpec
from spansieve.text.features.base import WordFeature
from spansieve.text.featurisers import Featuriser, Pieces, featuriser_of
from spansieve.text.layout import Layout
from spansieve.text.pieces import PieceTokenizer

# A longer sentence goes through the network in several passages, which bounds the network's memory.
PASSAGE_WORDS = 512
_MARGIN = 32


@dataclass(frozen=True, slots=True)
class Window:
    pieces: Pieces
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

    @property
    def source(self) -> int:
        """The same for the sentences of one block, which hold the very same pieces and so are encoded once."""
        return id(self.windows[0].pieces)


class DocumentPieces:
    """The pieces of one document, from which passages are cut. Context therefore never leaves the document."""

    def __init__(
        self,
        text: str,
        layout: Layout,
        featuriser: Featuriser,
        window: int,
        context: int,
        features: Iterable[WordFeature] = (),
        *,
        block: int = 0,
    ) -> None:
        shown, ranges = layout.shown, layout.shown_words
        self._features = [
            tuple(each.values(text, layout.words) if each.reads_original else each.values(shown, ranges))
            for each in features
        ]
        self.pieces, self._offsets = featuriser.split(ranges.texts(shown))
        self._prefix, self._suffix = featuriser.prefix, featuriser.suffix
        self._room = window - len(self._prefix) - len(self._suffix)
        self._context = context
        self._blocks = _blocks(layout.sentences, self._offsets, min(block, self._room - 2 * context)) if block else {}
        self._block_pieces: dict[Range, Pieces] = {}
        # Whether a sentence's input is its words and nothing else.
        is_alone = not (self._features or context or block) and self._room >= PASSAGE_WORDS
        self.are_bare_words = is_alone and featuriser.pieces_are_words

    @classmethod
    def for_model(
        cls, text: str, layout: Layout, tokenizer: PieceTokenizer, spec: ModelSpec, features: Iterable[WordFeature]
    ) -> Self:
        """Return the input that a model takes. Training and prediction both come here, so they cannot differ."""
        return cls(text, layout, featuriser_of(spec, tokenizer), spec.window, spec.context, features, block=spec.block)

    def passage(self, sentence: Range, words: Range) -> Passage:
        """Return overlapping windows for some words of a sentence. Each word has a margin of text on both sides."""
        offsets, room = self._offsets, self._room
        features = tuple([values[words[0] : words[1]] for values in self._features])
        block = self._blocks.get(sentence, sentence)
        low, high = offsets[block[0]], offsets[block[1]]
        if not self._context and words == block and high - low <= room:  # nearly always
            shift = len(self._prefix) - low
            window = Window(
                self._prefix + self.pieces[low:high] + self._suffix, _shifted(offsets[words[0] : words[1]], shift)
            )
            return Passage(words[1] - words[0], features, (window,))
        low = offsets[bisect_left(offsets, low - self._context)]
        high = offsets[bisect_right(offsets, high + self._context) - 1]
        if block != sentence:
            if block not in self._block_pieces:
                self._block_pieces[block] = self._prefix + self.pieces[low:high] + self._suffix
            firsts = _shifted(offsets[words[0] : words[1]], len(self._prefix) - low)
            return Passage(words[1] - words[0], features, (Window(self._block_pieces[block], firsts),))
        margin = min(_MARGIN, room // 4)
        windows = []
        word, last = words
        while word < last:
            start = max(low, min(offsets[word] - margin, high - room))
            end = min(high, start + room)
            following = bisect_left(offsets, end if end == high else end - margin, word + 1, last)
            firsts = _shifted(offsets[word:following], len(self._prefix) - start)
            windows.append(Window(self._prefix + self.pieces[start:end] + self._suffix, firsts))
            word = following
        return Passage(last - words[0], features, tuple(windows))


def _blocks(sentences: Iterable[Range], offsets: Sequence[int], size: int) -> dict[Range, Range]:
    """Return each sentence's block: the words of as many whole sentences as fit in `size` pieces, or of one."""
    blocks: list[list[Range]] = []
    for sentence in sentences:
        if not blocks or offsets[sentence[1]] - offsets[blocks[-1][0][0]] > size:
            blocks.append([])
        blocks[-1].append(sentence)
    return {sentence: (block[0][0], block[-1][1]) for block in blocks for sentence in block}


def _shifted(offsets: Sequence[int], shift: int) -> tuple[int, ...]:
    return tuple([offset + shift for offset in offsets])
