"""Passages as padded arrays."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spansieve.text.windows import Passage

_MOST_PADDING = 128  # pieces of padding that cost about as much as starting another batch
_ATTENTION_DOUBLES_AT = 1000  # about the width of row at which attention costs as much as the rest of an encoder


@dataclass(frozen=True)
class Batching:
    """The batches that suit a network."""

    pieces: int = 2048  # the most in a batch
    packs: bool = False  # whether its encoder keeps apart the windows that share a row


@dataclass(frozen=True)
class Batch:
    passages: Sequence[Passage]
    pieces: NDArray[np.int64]  # (rows, pieces)
    mask: NDArray[np.int64]  # (rows, pieces): 0 on padding, 1 on a row's first window, 2 on its second, and so on
    firsts: NDArray[np.int64]  # (passages, words): each word's first piece, as an index into the flattened pieces
    features: NDArray[np.int64]  # (passages, words, word features), 0 on padding
    lengths: NDArray[np.int64]  # (passages,), in words


def make_batch(passages: Sequence[Passage], packs: bool = False) -> Batch:
    windows = [window for passage in passages for window in passage.windows]
    sizes = [len(window.pieces) for window in windows]
    rows = _packed_rows(sizes) if packs else [[index] for index in range(len(sizes))]
    width = _width(rows, sizes)
    pieces, mask = np.zeros((2, len(rows), width), np.int64)
    start_of = {}
    for row, members in enumerate(rows):
        column = 0
        for number, index in enumerate(members, 1):
            pieces[row, column : column + sizes[index]] = windows[index].pieces
            mask[row, column : column + sizes[index]] = number
            start_of[index] = row * width + column
            column += sizes[index]
    lengths = np.array([passage.length for passage in passages], np.int64)
    firsts = np.zeros((len(passages), lengths.max()), np.int64)
    features = np.zeros((*firsts.shape, len(passages[0].features)), np.int64)
    is_word = np.arange(lengths.max()) < lengths[:, None]
    firsts[is_word] = [start_of[index] + first for index, window in enumerate(windows) for first in window.firsts]
    for column in range(features.shape[2]):
        features[is_word, column] = [value for passage in passages for value in passage.features[column]]
    return Batch(passages, pieces, mask, firsts, features, lengths)


def group_by_length(passages: Sequence[Passage], batching: Batching) -> Iterator[list[int]]:
    """Indices of passages that make batches of bounded size with little padding."""
    widths = [passage.widest for passage in passages]
    group: list[int] = []
    windows = used = 0
    for index in sorted(range(len(passages)), key=widths.__getitem__):
        count, width = len(passages[index].windows), widths[index]
        padding = 0 if batching.packs else windows * width - used
        if group and (used + padding + count * width > batching.pieces or padding > _MOST_PADDING):
            yield group
            group, windows, used = [], 0, 0
        group.append(index)
        windows += count
        used += count * width
    if group:
        yield group


def _packed_rows(sizes: Sequence[int]) -> list[list[int]]:
    """The cheapest of three layouts: a row for each window, for each pair, or rows about as wide as the longest."""

    def cost(rows: list[list[int]]) -> int:
        width = _width(rows, sizes)
        return len(rows) * width * (_ATTENTION_DOUBLES_AT + width)

    counts = dict.fromkeys((len(sizes), (len(sizes) + 1) // 2, sum(sizes) // max(sizes)))
    return min((_even_rows(sizes, count) for count in counts), key=cost)


def _even_rows(sizes: Sequence[int], count: int) -> list[list[int]]:
    """From the longest down, each window joins the emptiest row."""
    rows: list[list[int]] = [[] for _ in range(count)]
    fills = [(0, row) for row in range(count)]
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        fill, row = fills[0]
        rows[row].append(index)
        heapq.heapreplace(fills, (fill + sizes[index], row))
    return rows


def _width(rows: list[list[int]], sizes: Sequence[int]) -> int:
    return max(sum(sizes[index] for index in members) for members in rows)
