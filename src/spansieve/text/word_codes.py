"""A word as a row of numbers that depend on its spelling alone: its pieces, and hashes of its shape and its ends."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from spansieve.text.pieces import PieceTokenizer

# Stored models were trained on these codes, so nothing here may change.
PIECES = 6  # the first five and the last, padded with -1
HASHES = 5
BUCKETS = 2048  # for each hash
_SHAPE_CHARACTERS, _PREFIX, _SUFFIXES = 8, 3, (2, 4)
_SHORTEST_TITLED = 4  # a shorter word in capitals is more often an acronym
_FACTORS = np.cumprod(np.full(_SHAPE_CHARACTERS, 0x9E3779B97F4A7C15, np.uint64))


def word_codes(words: Sequence[str], tokenizer: PieceTokenizer) -> NDArray[np.int64]:
    """(words, PIECES + HASHES)."""
    if tokenizer.is_cased:
        pieces = tokenizer.split([w.title() if w.isupper() and len(w) >= _SHORTEST_TITLED else w for w in words], True)
    else:
        pieces = tokenizer.split(words, True)
    return np.hstack([_piece_rows(pieces), _hashes(words)])


def _piece_rows(pieces: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    counts = np.fromiter(map(len, pieces), np.int64, len(pieces))[:, None]
    flat, firsts = np.fromiter(chain.from_iterable(pieces), np.int64), counts.cumsum(0) - counts
    places = np.arange(PIECES - 1)
    before_last = np.where(places < counts - 1, flat[firsts + np.minimum(places, counts - 1)], -1)
    return np.hstack([before_last, flat[firsts + counts - 1]])


def _hashes(words: Sequence[str]) -> NDArray[np.int64]:
    lower = [word.lower() for word in words]
    heads, tails = _characters(lower), _characters([word[: -_SHAPE_CHARACTERS - 1 : -1] for word in lower])
    shapes = _shapes(_characters(words))
    parts = [shapes, shapes[:, :2], heads[:, :_PREFIX], *(tails[:, :size] for size in _SUFFIXES)]
    sums = np.column_stack([part.astype(np.uint64) @ _FACTORS[: part.shape[1]] for part in parts])
    return np.asarray((sums >> np.uint64(40)) % np.uint64(BUCKETS), np.int64)


def _characters(words: Sequence[str]) -> NDArray[np.uint32]:
    """Each word's first code points, padded with 0."""
    return np.array(words, f"U{_SHAPE_CHARACTERS}").view(np.uint32).reshape(-1, _SHAPE_CHARACTERS)


def _shapes(characters: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """As in Xxxx-d: letters and digits become their class, and other characters stay."""
    each = characters.view("U1")
    classes = [np.char.isupper(each), np.char.islower(each), np.char.isalpha(each), np.char.isdigit(each)]
    return np.select(classes, [np.uint32(ord(mark)) for mark in "Xxad"], characters)
