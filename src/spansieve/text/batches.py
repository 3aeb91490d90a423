"""Passages as padded arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spansieve.text.windows import Passage

_BATCH_PIECES = 2048
_MOST_PADDING = 128  # pieces of padding that cost about as much as starting another batch


@dataclass(frozen=True)
class Batch:
    passages: Sequence[Passage]
    pieces: NDArray[np.int64]  # (windows, pieces)
    mask: NDArray[np.int64]  # (windows, pieces), 0 on padding
    firsts: NDArray[np.int64]  # (passages, words): each word's first piece, as an index into the flattened pieces
    shapes: NDArray[np.int64]  # (passages, words), 0 on padding
    lengths: NDArray[np.int64]  # (passages,), in words


def make_batch(passages: Sequence[Passage]) -> Batch:
    lengths = np.array([passage.length for passage in passages], np.int64)
    widest = max(passage.widest for passage in passages)
    pieces = np.zeros((sum(len(passage.windows) for passage in passages), widest), np.int64)
    mask = np.zeros_like(pieces)
    firsts = np.zeros((len(passages), lengths.max()), np.int64)
    shapes = np.zeros_like(firsts)
    slot = 0
    for row, passage in enumerate(passages):
        places = []
        for window in passage.windows:
            pieces[slot, : len(window.pieces)] = window.pieces
            mask[slot, : len(window.pieces)] = 1
            places += [slot * widest + first for first in window.firsts]
            slot += 1
        firsts[row, : passage.length] = places
        shapes[row, : passage.length] = passage.shapes
    return Batch(passages, pieces, mask, firsts, shapes, lengths)


def group_by_length(passages: Sequence[Passage]) -> Iterator[list[int]]:
    """Indices of passages that make batches of bounded size with little padding."""
    widths = [passage.widest for passage in passages]
    group: list[int] = []
    windows = used = 0
    for index in sorted(range(len(passages)), key=widths.__getitem__):
        count, width = len(passages[index].windows), widths[index]
        if group and ((windows + count) * width > _BATCH_PIECES or windows * width - used > _MOST_PADDING):
            yield group
            group, windows, used = [], 0, 0
        group.append(index)
        windows += count
        used += count * width
    if group:
        yield group
