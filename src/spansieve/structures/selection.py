"""Choose a maximal non-overlapping set of weighted spans: one to which no other span could be added."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays, _graph, _paths
from spansieve.structures._arrays import Flags, Floats, Ints
from spansieve.structures._compile import helper, kernel


def select(spans: ArrayLike, weights: ArrayLike, method: str = "sum") -> Ints:
    """Return the indices, in text order, of a maximal non-overlapping set of `spans`, which is (S, 2) in any order.

    The `method` "greedy" takes the heaviest span that still fits, repeatedly (the earliest on a tie). "sum" and "mean"
    give the set of greatest total and greatest mean of `weights`. A span that weighs -inf or NaN counts as absent.

        select([(0, 4), (0, 2), (2, 4)], [0.9, 0.6, 0.5], method="mean")
    """
    if method not in _METHODS:
        raise ValueError(f"method: expected one of {', '.join(_METHODS)}, received {method!r}")
    order, places = _graph.text_order(_arrays.span_list(spans))
    values = _arrays.floats("weights", weights, order.shape)[order]
    allowed = values > -np.inf
    if not allowed.all():
        order, places, values = order[allowed], places[allowed], values[allowed]
    return order[_METHODS[method](places, values)] if len(order) else order


def _greedy(spans: Ints, weights: Floats) -> Flags:
    places = spans - spans.min() + 1
    return _take_in_order(places, np.argsort(-weights, kind="stable"), int(places.max()))


def _greatest_sum(spans: Ints, weights: Floats) -> Flags:
    return _heaviest_path(_graph.link(np.array([0, len(spans)]), spans, weights), weights)


def _greatest_mean(spans: Ints, weights: Floats) -> Flags:
    """Dinkelbach's iteration: a set's mean beats m exactly if its sum is positive once m is taken off each weight."""
    graph = _graph.link(np.array([0, len(spans)]), spans, weights)
    chosen = _heaviest_path(graph, weights)
    while np.isfinite(mean := weights[chosen].mean()):
        improved = _heaviest_path(graph, weights - mean)
        if not weights[improved].mean() > mean:
            break
        chosen = improved
    return chosen


def _heaviest_path(graph: _graph.Graph, weights: Floats) -> Flags:
    return _paths.best_paths(graph, np.zeros(len(weights), np.int64), weights, np.zeros((1, 1)))


@kernel
def _take_in_order(spans: Ints, order: Ints, highest: int) -> Flags:
    """A span fits if every chosen span that starts before its end has ended by its start. Fenwick trees count both."""
    chosen = np.zeros(len(spans), np.bool_)
    starts, ends = np.zeros(highest + 1, np.int64), np.zeros(highest + 1, np.int64)
    for span in order:
        if _count_up_to(starts, spans[span, 1] - 1) == _count_up_to(ends, spans[span, 0]):
            chosen[span] = True
            _insert(starts, spans[span, 0])
            _insert(ends, spans[span, 1])
    return chosen


@helper
def _count_up_to(tree: Ints, position: int) -> int:
    count = 0
    while position > 0:
        count += tree[position]
        position -= position & -position
    return count


@helper
def _insert(tree: Ints, position: int) -> None:
    while position < len(tree):
        tree[position] += 1
        position += position & -position


_METHODS: dict[str, Callable[[Ints, Floats], Flags]] = {"greedy": _greedy, "sum": _greatest_sum, "mean": _greatest_mean}
