"""What every decoder takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
# The network's named outputs. Each is (sentences, words, ...), and span scores are (sentences, words, width, labels).
NamedScores = Mapping[str, Floats]
# For a width limit, which labelled spans of one sentence may be entities: (words, width, labels). Null is always true.
Permitted = Callable[[int], NDArray[np.bool_]]

PLACES = "places"  # the output that says which spans a network has scored, if not all
REJECTED = -1e4  # the score of a label that is ruled out, beside 0 for null


class SievedScores(NamedScores):
    """Span scores that a network gave for some spans only. The others are null for certain.

    As a mapping it gives whole arrays like any other scores, which it makes when they are asked for.
    """

    def __init__(self, shape: tuple[int, ...], places: Integers, given: NamedScores) -> None:
        """`places` are rising indices into a flattened (sentences, words, width), and `given` is (places, labels)."""
        self.shape, self.places, self.given = shape, places, given
        self._whole: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._whole:
            whole = np.full((np.prod(self.shape), self.given[name].shape[1]), REJECTED, np.float32)
            whole[:, 0] = 0
            whole[self.places] = self.given[name]
            self._whole[name] = whole.reshape(*self.shape, -1)
        return self._whole[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.given)

    def __len__(self) -> int:
        return len(self.given)

    def cells(self, which: Integers, labels: Integers) -> Integers:
        rows, starts, widths = np.unravel_index(self.places[which], self.shape)
        return np.column_stack([rows, starts, starts + widths + 1, labels])


def named_scores(outputs: NamedScores, sentences_and_words: tuple[int, ...], max_width: int) -> NamedScores:
    """Wrap a network's outputs, if they are those of a sieve."""
    if PLACES not in outputs:
        return outputs
    given = {name: array for name, array in outputs.items() if name != PLACES}
    return SievedScores((*sentences_and_words, max_width), np.asarray(outputs[PLACES], np.int64), given)


def scores_at(scores: NamedScores, name: str, cells: Integers) -> Floats:
    """Return all the labels' scores for some spans that the network has scored: (spans, labels)."""
    if isinstance(scores, SievedScores):
        return scores.given[name][scores.places.searchsorted(np.ravel_multi_index(index_of(cells)[:3], scores.shape))]
    return scores[name][index_of(cells)[:3]]


class Spans(NamedTuple):
    """Labelled spans of a batch of sentences, each with the model's probability that it is an entity."""

    cells: Integers  # (spans, 4): sentence, start, end, label
    marginals: Floats

    def only(self, which: Integers | NDArray[np.bool_]) -> "Spans":
        return Spans(self.cells[which], self.marginals[which])

    def moved(self, words: int) -> "Spans":
        return Spans(self.cells + np.array([0, words, words, 0]), self.marginals)

    @staticmethod
    def joined(parts: Sequence["Spans"]) -> "Spans":
        return Spans(*map(np.concatenate, zip(*parts, strict=True)))


class ScoredPassage(NamedTuple):
    """Part of a long sentence. Every span from one of its first `starts` words lies within it; the rest come again."""

    offset: int  # its first word in the sentence
    starts: int
    scores: NamedScores


class Decoded(NamedTuple):
    chosen: Spans
    likely: Spans | None  # every span with a marginal of at least the floor, if one was given


class ScoredPath(NamedTuple):
    """One reading of one sentence."""

    spans: Integers  # (entities, 3): start, end, label
    log_odds: float  # against the best reading


class Decoder(ABC):
    @abstractmethod
    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None, best_only: bool = False) -> Decoded:
        """With `best_only`, a likely span is left out if likelier ones are sure to keep it from being added."""

    @abstractmethod
    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        """Return the best readings of a batch of one sentence, starting with the one that `decode` chooses."""

    def restrict(self, scores: NamedScores, permitted: Permitted) -> tuple["Decoder", NamedScores]:
        """Return a decoder and scores for a batch of one sentence, under which only permitted spans can be entities."""
        return self, {name: np.where(permitted(array.shape[2]), array, -np.inf) for name, array in scores.items()}

    def biased(self, scores: NamedScores, bias: Floats) -> NamedScores:
        """Add each word's `bias` for a label, (sentences, words, labels), to the scores of the spans over it."""
        if isinstance(scores, SievedScores):
            rows, starts, widths = np.unravel_index(scores.places, scores.shape)
            before = bias.cumsum(axis=1, dtype=np.float64)
            added = (before[rows, starts + widths] - before[rows, starts] + bias[rows, starts]).astype(bias.dtype)
            return SievedScores(scores.shape, scores.places, {name: own + added for name, own in scores.given.items()})
        words, width = next(iter(scores.values())).shape[1:3]
        along = np.zeros((*bias.shape[:2], width, bias.shape[2]), bias.dtype)
        sums = along[:, :, 0] = bias
        for more in range(1, min(width, words)):
            sums = along[:, :-more, more] = sums[:, :-1] + bias[:, more:]
        return {name: array + along for name, array in scores.items()}

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        """Tell whether two overlapping ranges cannot both be entities."""
        return True

    @property
    def may_nest(self) -> bool:
        return not self.conflict((0, 2), (0, 1))

    @property
    def may_cross(self) -> bool:
        return not self.conflict((0, 2), (1, 3))


def index_of(cells: Integers) -> tuple[Integers, ...]:
    """Return where cells are in an array of span scores."""
    rows, starts, ends, labels = cells.T
    return rows, starts, ends - starts - 1, labels


def live_cells(wanted: NDArray[np.bool_], lengths: Integers) -> Integers:
    """Return the true cells of a (sentences, words, width, labels) array that are not null and fit their sentence."""
    rows, starts, widths, labels = np.nonzero(wanted[..., 1:])
    cells = np.column_stack([rows, starts, starts + widths + 1, labels + 1])
    return cells[cells[:, 2] <= lengths[rows]]


def likely_spans(
    marginals: Floats, lengths: Integers, floor: float, best_only: bool = False, may_nest: bool = False
) -> Spans:
    """Return the spans with a marginal of at least `floor`.

    With `best_only`, each has just its best label. Unless spans may nest, one that contains a likelier one is then left
    out as well: either that one is added before it, or something that overlaps both is.
    """
    if not best_only:
        cells = live_cells(marginals >= floor, lengths)
        return Spans(cells, marginals[index_of(cells)])
    labels = marginals[..., 1:].argmax(axis=-1, keepdims=True) + 1
    best = np.take_along_axis(marginals, labels, axis=-1)[..., 0]
    is_wanted = best >= floor
    if not may_nest:
        within = best[:, :, 0].copy()  # the likeliest of the spans inside each span of the present width
        for width in range(1, best.shape[2]):
            within[:, :-1] = np.maximum(within[:, :-1], within[:, 1:])
            is_wanted[:, :, width] &= best[:, :, width] >= within
            within = np.maximum(within, best[:, :, width])
    rows, starts, widths = np.nonzero(is_wanted)
    cells = np.column_stack([rows, starts, starts + widths + 1, labels[rows, starts, widths, 0]])
    return Spans(cells, best[is_wanted]).only(cells[:, 2] <= lengths[rows])


def softmax(scores: Floats) -> Floats:
    weights: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True), dtype=np.float64)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def only_length(scores: NamedScores) -> Integers:
    """Return the lengths of a batch of one sentence."""
    return np.array([(scores if isinstance(scores, SievedScores) else next(iter(scores.values()))).shape[1]])
