"""Non-crossing sets of weighted spans: any two are nested or disjoint.

The best set within a span is a weighted interval schedule of the spans inside it, each worth its weight plus its own
best contents. One pass from a start serves every span with that start, and positions count only the spans' own
endpoints. So memory is linear, and time follows the number of spans that lie within one another.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays
from spansieve.structures._arrays import Flags, Floats, Ints
from spansieve.structures._compile import kernel
from spansieve.structures._search import best_solutions


class _Chart(NamedTuple):
    """The spans by end, and narrower first."""

    starts: Ints
    weights: Floats
    worth: Floats  # weight plus best contents
    ending: Ints  # the spans that end at e are ending[e]:ending[e + 1]
    reach: Ints  # the furthest end of the spans from each start; from 0, the end of the sentence


def best_set(spans: ArrayLike, weights: ArrayLike) -> Ints:
    """The indices, by start and wider first, of the non-crossing set of greatest total weight."""
    places, order, chart = _chart(spans, weights)
    return _in_text_order(places, order[_trace(*chart)])


def k_best(spans: ArrayLike, weights: ArrayLike, k: int) -> list[tuple[Ints, float]]:
    """Up to k non-crossing sets as (indices as in `best_set`, total weight), best first. The empty set is one."""
    places, order, chart = _chart(spans, weights)

    @cache
    def schedule(start: int) -> Floats:
        return _schedule(*chart, start, chart.reach[start])

    # A node is a stretch and whether one span may cover all of it. Option 0 leaves its last position uncovered.
    def options(node: tuple[int, int, bool]) -> Floats:
        start, end, whole = node
        if start == end:
            return np.zeros(1)
        last = slice(chart.ending[end], chart.ending[end + 1])
        gaps = chart.starts[last] - start
        gaps = gaps[gaps >= (0 if whole else 1)]
        best = schedule(start)
        return np.concatenate(([best[end - start - 1]], best[gaps] + chart.worth[last][: len(gaps)]))

    def follow(node: tuple[int, int, bool], option: int) -> tuple[int | None, tuple[tuple[int, int, bool], ...]]:
        start, end, _ = node
        if option == 0:
            return None, ((start, end - 1, True),) if start < end else ()
        span = int(chart.ending[end]) + option - 1
        middle = int(chart.starts[span])
        return span, ((start, middle, True), (middle, end, False))

    solutions = best_solutions((0, int(chart.reach[0]), True), options, follow, k)
    return [(_in_text_order(places, order[found]), total) for found, total in solutions]


def _chart(spans: ArrayLike, weights: ArrayLike) -> tuple[Ints, Ints, _Chart]:
    places = _arrays.ranked(_arrays.span_list(spans))
    values = _arrays.floats("weights", weights, places.shape[:1])
    order = np.lexsort((-places[:, 0], places[:, 1]))
    order = order[values[order] > -np.inf]
    starts, ends, size = places[order, 0], places[order, 1], places.max(initial=0)
    reach = np.arange(size + 1)
    np.maximum.at(reach, starts, ends)
    reach[0] = size
    chart = _Chart(starts, values[order], np.empty(len(order)), np.searchsorted(ends, np.arange(size + 2)), reach)
    _fill(*chart)
    return places, order, chart


def _in_text_order(spans: Ints, indices: Ints) -> Ints:
    return indices[np.lexsort((-spans[indices, 1], spans[indices, 0]))]


@kernel
def _schedule(starts: Ints, weights: Floats, worth: Floats, ending: Ints, reach: Ints, start: int, stop: int) -> Floats:
    """The best total between `start` and each position up to `stop`. Sets the worth of the spans from `start`."""
    best = np.empty(stop - start + 1)
    best[0] = 0.0
    for end in range(start + 1, stop + 1):
        inside = total = best[end - start - 1]
        for span in range(ending[end], ending[end + 1]):
            if starts[span] < start:
                break
            if starts[span] == start:
                worth[span] = weights[span] + inside
                total = max(total, worth[span])
            else:
                inside = total = max(total, best[starts[span] - start] + worth[span])
        best[end - start] = total
    return best


@kernel
def _fill(starts: Ints, weights: Floats, worth: Floats, ending: Ints, reach: Ints) -> None:
    for start in range(len(reach) - 1, -1, -1):
        _schedule(starts, weights, worth, ending, reach, start, reach[start])


@kernel
def _trace(starts: Ints, weights: Floats, worth: Floats, ending: Ints, reach: Ints) -> Flags:
    chosen = np.zeros(len(starts), np.bool_)
    # Stretches to fill: start, end, and the lowest start that a span ending at `end` may have.
    stretches = np.empty((len(starts) + 1, 3), np.int64)
    stretches[0, 0], stretches[0, 1], stretches[0, 2] = 0, reach[0], 0
    count = 1
    while count:
        count -= 1
        start, end, lowest = stretches[count, 0], stretches[count, 1], stretches[count, 2]
        best = _schedule(starts, weights, worth, ending, reach, start, end)
        while end > start:
            winner, peak = -1, best[end - start - 1]
            for span in range(ending[end], ending[end + 1]):
                if starts[span] >= lowest and best[starts[span] - start] + worth[span] > peak:
                    winner, peak = span, best[starts[span] - start] + worth[span]
            if winner >= 0:
                chosen[winner] = True
                stretches[count, 0], stretches[count, 1], stretches[count, 2] = starts[winner], end, starts[winner] + 1
                count += 1
            end, lowest = starts[winner] if winner >= 0 else end - 1, start
    return chosen
