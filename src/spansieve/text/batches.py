"""Passages as padded arrays."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spansieve.text.windows import Passage

_MOST_PADDING = 128  # pieces of padding that cost about as much as starting another batch
_MOST_WORDS_OF_PADDING = 256  # the same, for an encoder whose pieces are words
_ATTENTION_DOUBLES_AT = 1000  # about the width of row at which attention costs as much as the rest of an encoder


@dataclass(frozen=True)
class Batching:
    """The batches that suit a network."""

    pieces: int = 2048  # the most in a batch
    packs: bool = False  # whether its encoder keeps apart the windows that share a row


@dataclass(frozen=True)
class Batch:
    passages: Sequence[Passage]
    pieces: Sequence[Any]  # row after row, without padding. The featuriser makes arrays of them.
    mask: NDArray[np.int64]  # (rows, pieces): 0 on padding, 1 on a row's first window, 2 on its second, and so on
    firsts: NDArray[np.int64]  # (passages, words): each word's first piece, as an index into the flattened mask
    features: NDArray[np.int64]  # (passages, words, word features), 0 on padding
    lengths: NDArray[np.int64]  # (passages,), in words


def make_batch(passages: Sequence[Passage], packs: bool = False) -> Batch:
    windows = [window for passage in passages for window in passage.windows]
    sources = [id(window.pieces) for window in windows]
    distinct = {source: window.pieces for source, window in zip(sources, windows, strict=True)}
    sizes = list(map(len, distinct.values()))
    shape, starts, numbers = _places(sizes, packs)
    start_of = dict(zip(distinct, starts.tolist(), strict=True))
    pieces = list(chain.from_iterable(map(distinct.__getitem__, sorted(distinct, key=start_of.__getitem__))))
    mask = np.zeros(shape, np.int64)
    mask.put(np.arange(len(pieces)) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes), np.repeat(numbers, sizes))
    lengths = np.array([passage.length for passage in passages], np.int64)
    is_word = np.arange(lengths.max()) < lengths[:, None]
    firsts = np.zeros(is_word.shape, np.int64)
    within = [window.firsts for window in windows]
    firsts[is_word] = _joined(within) + np.repeat([start_of[each] for each in sources], list(map(len, within)))
    features = np.zeros((*firsts.shape, len(passages[0].features)), np.int64)
    for column in range(len(passages[0].features)):
        features[is_word, column] = _joined([passage.features[column] for passage in passages])
    return Batch(passages, pieces, mask, firsts, features, lengths)


def word_batches(sentences: Sequence[Sequence[str]], most: int) -> Iterator[tuple[list[int], Batch]]:
    """Yield batches with their sentences' indices, for an encoder whose pieces are the words of one sentence.

    They need no passages, which would cost about as much as such an encoder does.
    """
    sizes = np.fromiter(map(len, sentences), np.int64, len(sentences))
    order = sizes.argsort(kind="stable")
    sizes, first = sizes[order], 0
    while first < len(order):
        ahead = sizes[first : first + most]
        padded = ahead * np.arange(1, len(ahead) + 1)
        count = int(((padded <= most) & (padded - ahead.cumsum() <= _MOST_WORDS_OF_PADDING)).sum()) or 1
        lengths, members = ahead[:count], order[first : first + count].tolist()
        mask = (np.arange(lengths[-1]) < lengths[:, None]).astype(np.int64)
        words = list(chain.from_iterable(map(sentences.__getitem__, members)))
        firsts = np.arange(mask.size).reshape(mask.shape) * mask
        yield members, Batch((), words, mask, firsts, np.zeros((*mask.shape, 0), np.int64), lengths)
        first += count


def _joined(parts: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(parts), np.int64)


def _places(sizes: Sequence[int], packs: bool) -> tuple[tuple[int, int], NDArray[np.int64], NDArray[np.int64]]:
    """Return the shape of the rows, where each window starts once they are flattened, and its number within its row."""
    starts, numbers = np.arange(len(sizes)) * max(sizes), np.ones(len(sizes), np.int64)
    if not packs:
        return (len(sizes), max(sizes)), starts, numbers
    rows = _packed_rows(sizes)
    width = _width(rows, sizes)
    for row, members in enumerate(rows):
        place = row * width
        for number, index in enumerate(members, 1):
            starts[index], numbers[index] = place, number
            place += sizes[index]
    return (len(rows), width), starts, numbers


def group_by_length(passages: Sequence[Passage], batching: Batching) -> Iterator[list[int]]:
    """Yield indices of passages that make batches of bounded size with little padding."""
    widths = [passage.widest for passage in passages]
    group: list[int] = []
    windows = used = longest = 0
    for run, length in sorted(_sharing(passages, batching.pieces), key=lambda each: widths[each[0][0]]):
        rows, width = len(passages[run[0]].windows), widths[run[0]]
        padding = 0 if batching.packs else windows * width - used
        words = (len(group) + len(run)) * max(longest, length) if len(run) > 1 else 0
        if group and (max(used + padding + rows * width, words) > batching.pieces or padding > _MOST_PADDING):
            yield group
            group, windows, used, longest = [], 0, 0, 0
        group += run
        windows += rows
        used += rows * width
        longest = max(longest, length)
    if group:
        yield group


def _sharing(passages: Sequence[Passage], most_words: int) -> Iterator[tuple[list[int], int]]:
    """Yield runs of passages with one window, and each run's greatest length."""
    # The heads pad to that, so it bounds a run.
    run: list[int] = []
    source = longest = 0
    for index, passage in enumerate(passages):
        if run and (passage.source != source or (len(run) + 1) * max(longest, passage.length) > most_words):
            yield run, longest
            run, longest = [], 0
        run.append(index)
        source, longest = passage.source, max(longest, passage.length)
    if run:
        yield run, longest


def _packed_rows(sizes: Sequence[int]) -> list[list[int]]:
    """Choose the cheapest layout: a row for each window, for each pair, or rows about as wide as the longest."""

    def cost(rows: list[list[int]]) -> int:
        width = _width(rows, sizes)
        return len(rows) * width * (_ATTENTION_DOUBLES_AT + width)

    counts = dict.fromkeys((len(sizes), (len(sizes) + 1) // 2, sum(sizes) // max(sizes)))
    return min((_even_rows(sizes, rows) for rows in counts), key=cost)


def _even_rows(sizes: Sequence[int], total: int) -> list[list[int]]:
    """From the longest down, each window joins the emptiest row."""
    rows: list[list[int]] = [[] for _ in range(total)]
    fills = [(0, row) for row in range(total)]
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        fill, row = fills[0]
        rows[row].append(index)
        heapq.heapreplace(fills, (fill + sizes[index], row))
    return rows


def _width(rows: list[list[int]], sizes: Sequence[int]) -> int:
    return max(sum(sizes[index] for index in members) for members in rows)
