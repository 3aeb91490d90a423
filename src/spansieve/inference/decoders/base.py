"""What every decoder takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
# The network's named outputs. Each is (sentences, words, ...), and span scores are (sentences, words, width, labels).
NamedScores = Mapping[str, Floats]
# For a width limit, which labelled spans of one sentence may be entities: (words, width, labels). Null is always true.
Permitted = Callable[[int], NDArray[np.bool_]]


class Spans(NamedTuple):
    """Labelled spans of a batch of sentences, each with the model's probability that it is an entity."""

    cells: Integers  # (spans, 4): sentence, start, end, label
    marginals: Floats


class Decoded(NamedTuple):
    chosen: Spans
    likely: Spans | None  # every span with a marginal of at least the floor, if one was given


class ScoredPath(NamedTuple):
    """One reading of one sentence."""

    spans: Integers  # (entities, 3): start, end, label
    log_odds: float  # against the best reading


class Decoder(ABC):
    @abstractmethod
    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None) -> Decoded: ...

    @abstractmethod
    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        """The best readings of a batch of one sentence, starting with the one that `decode` chooses."""

    def restrict(self, scores: NamedScores, permitted: Permitted) -> tuple["Decoder", NamedScores]:
        """A decoder and scores for a batch of one sentence, under which only permitted spans can be entities."""
        return self, {name: np.where(permitted(array.shape[2]), array, -np.inf) for name, array in scores.items()}

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        """Whether two overlapping ranges cannot both be entities."""
        return True


def cells_of(rows: Integers, spans: Integers, labels: Integers) -> Integers:
    return np.column_stack([rows, spans, labels]).astype(np.int64)


def index_of(cells: Integers) -> tuple[Integers, ...]:
    """Where cells are in an array of span scores."""
    rows, starts, ends, labels = cells.T
    return rows, starts, ends - starts - 1, labels


def row_numbers(offsets: Integers) -> Integers:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def live_cells(wanted: NDArray[np.bool_], lengths: Integers) -> Integers:
    """The true cells of a (sentences, words, width, labels) array that are not null and end within their sentence."""
    rows, starts, widths, labels = np.nonzero(wanted[..., 1:])
    cells = np.column_stack([rows, starts, starts + widths + 1, labels + 1])
    return cells[cells[:, 2] <= lengths[rows]]


def likely_spans(marginals: Floats, lengths: Integers, floor: float) -> Spans:
    cells = live_cells(marginals >= floor, lengths)
    return Spans(cells, marginals[index_of(cells)])


def softmax(scores: Floats) -> Floats:
    weights: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True), dtype=np.float64)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def only_length(scores: NamedScores) -> Integers:
    """The lengths of a batch of one sentence."""
    return np.array([next(iter(scores.values())).shape[1]])
