"""Take spans in a given order, each unless it conflicts with one that was taken. This is not public."""

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays
from spansieve.structures._arrays import Flags


def take_in_order(spans: ArrayLike, may_nest: bool) -> Flags:
    """Which of some distinct spans (S, 2) are taken. Those that overlap conflict, unless they may nest and do."""
    places = _arrays.span_list(spans)
    if not len(places):
        return np.zeros(0, np.bool_)
    # Only the order of the edges counts, so a wide span costs no more than the edges within it.
    edges = np.unique(places, return_inverse=True)[1].reshape(-1, 2)
    return np.array((_nested if may_nest else _flat)(edges.tolist(), int(edges.max())), np.bool_)


def _flat(spans: list[list[int]], highest: int) -> list[bool]:
    taken, covered = [], bytearray(highest)
    for start, end in spans:
        taken.append(fits := covered.find(1, start, end) < 0)
        if fits:
            covered[start:end] = b"\1" * (end - start)
    return taken


def _nested(spans: list[list[int]], highest: int) -> list[bool]:
    # Among the taken spans: the furthest end of those from each place, and the earliest start of those up to it.
    taken, furthest, earliest = [], list(range(highest + 1)), list(range(highest + 1))
    for start, end in spans:
        inside = slice(start + 1, end)
        taken.append(fits := max(furthest[inside], default=end) <= end and min(earliest[inside], default=end) >= start)
        if fits:
            furthest[start], earliest[end] = max(furthest[start], end), min(earliest[end], start)
    return taken
