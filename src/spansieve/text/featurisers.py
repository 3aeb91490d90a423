"""From words to the named arrays that an encoder takes. Each line of `options.models.ENCODERS` names a featuriser.

A model stores its encoder's kind and its tokenizer, from which its featuriser follows, with torch or without.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, chain, compress, count, repeat
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from spansieve.options.spec import ModelSpec
from spansieve.text.features.shape import shape_of
from spansieve.text.pieces import PieceTokenizer

Arrays = dict[str, NDArray[Any]]
Pieces = tuple[Any, ...]  # the units that a window counts. Only the featuriser that made them looks inside.
Mask = NDArray[np.int64]  # (rows, pieces): not 0 where a batch has a piece
Run = Callable[[Arrays], Arrays]  # a network, from the featuriser's arrays to its outputs
Feeder = Callable[[Sequence[Any], Mask, Run], Arrays]

SHAPE_STEP = 1 << 20  # more than any vocabulary has pieces
CACHED_WORDS = 1 << 16
NEW_VECTORS = "new_vectors"  # the name of a network's output
_LONGEST_CACHED = 64  # characters; a longer word would seldom come again, and its text would stay in memory
_ROWS = 4  # new words come in multiples of this, since a product with fewer rows is summed in another order

# Stored models were trained on the codes of words, so none of these may change.
SUBWORDS = 6  # the first five and the last, padded with -1
HASHES = 5
BUCKETS = 2048  # for each hash
_SHAPE_CHARACTERS, _PREFIX, _SUFFIXES = 8, 3, (2, 4)
_SHORTEST_TITLED = 4  # a shorter word in capitals is more often an acronym
_FACTORS = np.cumprod(np.full(_SHAPE_CHARACTERS, 0x9E3779B97F4A7C15, np.uint64))


class Featuriser(ABC):
    first_input: ClassVar[str]  # the name of its array that has the shape of the mask
    outputs: ClassVar[tuple[str, ...]] = ()  # what its feeder takes back from the network, beside the scores
    pieces_are_words: ClassVar[bool] = False
    prefix: Pieces = ()  # of every window
    suffix: Pieces = ()

    def __init__(self, tokenizer: PieceTokenizer, unspaced_pieces: bool = False) -> None:
        self.tokenizer, self._unspaced_pieces = tokenizer, unspaced_pieces

    @abstractmethod
    def split(self, words: Sequence[str]) -> tuple[Pieces, Sequence[int]]:
        """Give the words' pieces, and the place of each word's first piece, followed by their total."""

    @abstractmethod
    def arrays(self, pieces: Sequence[Any], mask: Mask) -> Arrays:
        """Make the encoder's inputs from a batch's pieces."""

    def further_samples(self, size: int) -> Arrays:
        """Give a sample of each input after the first, to trace a graph with. Each has its own number of rows."""
        return {}

    def feeder(self, size: int) -> Feeder:
        """Make the function that feeds batches to one network with fixed weights and word vectors of this size."""
        return partial(_feed, self)


def _feed(featuriser: Featuriser, pieces: Sequence[Any], mask: Mask, run: Run) -> Arrays:
    return run(featuriser.arrays(pieces, mask))


def featuriser_of(spec: ModelSpec, tokenizer: PieceTokenizer) -> Featuriser:
    return _class_named(spec.encoder.featuriser)(tokenizer, spec.unspaced_pieces)


@cache
def _class_named(name: str) -> type[Featuriser]:
    found: type[Featuriser] = resolve_name(f"{__package__}.{name}")
    return found


class Subwords(Featuriser):
    """A piece is an entry of the tokenizer's vocabulary, and the encoder takes its number."""

    first_input = "pieces"

    def __init__(self, tokenizer: PieceTokenizer, unspaced_pieces: bool = False) -> None:
        super().__init__(tokenizer, unspaced_pieces)
        self.prefix, self.suffix = tuple(tokenizer.prefix), tuple(tokenizer.suffix)

    def split(self, words: Sequence[str]) -> tuple[Pieces, Sequence[int]]:
        by_word = self.tokenizer.split(words, self._unspaced_pieces)
        return tuple(chain.from_iterable(by_word)), [0, *accumulate(map(len, by_word))]

    def arrays(self, pieces: Sequence[int], mask: Mask) -> Arrays:
        return {"pieces": _padded(np.array(pieces, np.int64), mask)}


class ShapedSubwords(Subwords):
    """A piece's number also holds its word's shape, in multiples of `SHAPE_STEP`."""

    def split(self, words: Sequence[str]) -> tuple[Pieces, Sequence[int]]:
        by_word = self.tokenizer.split(words, self._unspaced_pieces)
        steps = [SHAPE_STEP * shape_of(word) for word in words]
        pieces = [piece + step for own, step in zip(by_word, steps, strict=True) for piece in own]
        return tuple(pieces), [0, *accumulate(map(len, by_word))]


class Spellings(Featuriser):
    """A piece is a whole word, whose vector the encoder makes from its spelling alone.

    `codes` has a row for each distinct word whose vector is to be made, and `known` the vectors that were kept from
    earlier batches, if any. `rows` gives each word's row, counting through `known` and then `codes`.
    """

    first_input, outputs, pieces_are_words = "rows", (NEW_VECTORS,), True

    def split(self, words: Sequence[str]) -> tuple[Pieces, Sequence[int]]:
        return tuple(words), range(len(words) + 1)

    def arrays(self, pieces: Sequence[str], mask: Mask) -> Arrays:
        words, rows = _numbered(pieces)
        return {"rows": _padded(rows, mask), "codes": word_codes(words, self.tokenizer)}

    def further_samples(self, size: int) -> Arrays:
        return {"known": np.zeros((11, size), np.float32), "codes": np.zeros((13, SUBWORDS + HASHES), np.int64)}

    def feeder(self, size: int) -> Feeder:
        return WordCache(self.tokenizer, size)


class WordCache:
    """Keeps the vectors of the words seen lately. Threads may share it.

    When it is full it starts afresh: the common words are back within a few sentences.
    """

    def __init__(self, tokenizer: PieceTokenizer, size: int) -> None:
        self._tokenizer, self._size, self._lock = tokenizer, size, threading.Lock()
        self._stored = self._empty()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tokenizer, self._size)

    def __call__(self, pieces: Sequence[str], mask: Mask, run: Run) -> Arrays:
        (words, numbers), (row_of, vectors) = _numbered(pieces), self._stored
        cached = np.fromiter(map(row_of.get, words, repeat(-1)), np.int64, len(words))
        is_new = cached < 0
        new = list(compress(words, is_new.tolist()))
        rows = np.where(is_new, len(words) - len(new) + is_new.cumsum(), (~is_new).cumsum()) - 1
        codes = word_codes(new + ["a"] * (_ROWS - len(new) % _ROWS), self._tokenizer)
        outputs = run({"rows": _padded(rows[numbers], mask), "known": vectors[cached[~is_new]], "codes": codes})
        self._add(new, outputs.pop(NEW_VECTORS))
        return outputs

    def _add(self, words: Sequence[str], new: NDArray[np.float32]) -> None:
        with self._lock:
            if len(self._stored[0]) + len(words) > CACHED_WORDS:
                self._stored = self._empty()  # another thread may still be reading the old one
            row_of, vectors = self._stored
            kept = [len(word) <= _LONGEST_CACHED and word not in row_of for word in words[:CACHED_WORDS]]
            vectors[len(row_of) : len(row_of) + sum(kept)] = new[: len(kept)][kept]
            row_of.update(zip(compress(words, kept), count(len(row_of))))

    def _empty(self) -> tuple[dict[str, int], NDArray[np.float32]]:
        return {}, np.empty((CACHED_WORDS, self._size), np.float32)


def _padded(values: NDArray[np.int64], mask: Mask) -> NDArray[np.int64]:
    padded = np.zeros(mask.shape, np.int64)
    padded[mask > 0] = values
    return padded


def _numbered(words: Sequence[str]) -> tuple[list[str], NDArray[np.int64]]:
    """Give the distinct words in order, and each word's place among them."""
    number_of = dict(zip(dict.fromkeys(words), count()))
    return list(number_of), np.fromiter(map(number_of.__getitem__, words), np.int64, len(words))


def word_codes(words: Sequence[str], tokenizer: PieceTokenizer) -> NDArray[np.int64]:
    """Give each word a row of its subwords, and of hashes of its shape and its ends: (words, SUBWORDS + HASHES)."""
    looked_up = words
    if tokenizer.is_cased:
        looked_up = [word.title() if word.isupper() and len(word) >= _SHORTEST_TITLED else word for word in words]
    return np.hstack([_subword_rows(tokenizer.split(looked_up, True)), _hashes(words)])


def _subword_rows(subwords: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    counts = np.fromiter(map(len, subwords), np.int64, len(subwords))[:, None]
    flat, firsts = np.fromiter(chain.from_iterable(subwords), np.int64), counts.cumsum(0) - counts
    places = np.arange(SUBWORDS - 1)
    before_last = np.where(places < counts - 1, flat[firsts + np.minimum(places, counts - 1)], -1)
    return np.hstack([before_last, flat[firsts + counts - 1]])


def _hashes(words: Sequence[str]) -> NDArray[np.int64]:
    lower = list(map(str.lower, words))
    heads, tails = _characters(lower, _PREFIX), _characters(lower, max(_SUFFIXES), from_end=True)
    shapes = _shapes(_characters(words, _SHAPE_CHARACTERS))
    parts = [shapes, shapes[:, :2], heads, *(tails[:, :size] for size in _SUFFIXES)]
    sums = np.column_stack([part.astype(np.uint64) @ _FACTORS[: part.shape[1]] for part in parts])
    return np.asarray((sums >> np.uint64(40)) % np.uint64(BUCKETS), np.int64)


def _characters(words: Sequence[str], count: int, from_end: bool = False) -> NDArray[np.uint32]:
    """Return some of each word's code points from one of its ends, padded with 0."""
    codes = np.frombuffer("".join([*words, "\0"]).encode("utf-32-le", "surrogatepass"), np.uint32)
    sizes, places = np.fromiter(map(len, words), np.int64, len(words))[:, None], np.arange(count)
    ends = sizes.cumsum(0)
    return codes[np.where(places < sizes, ends - 1 - places if from_end else ends - sizes + places, -1)]


def _shapes(characters: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Turn letters and digits into their class, as in Xxxx-d. Other characters stay."""
    shapes = _ASCII_SHAPES[np.minimum(characters, 127)]
    beyond = characters > 127
    shapes[beyond] = list(map(_shape, characters[beyond].tolist()))
    return shapes


def _shape(code: int) -> int:
    each = chr(code)
    tests = each.isupper(), each.islower(), each.isalpha(), each.isdigit()
    return ord("Xxad"[tests.index(True)]) if any(tests) else code


_ASCII_SHAPES = np.array(list(map(_shape, range(128))), np.uint32)
