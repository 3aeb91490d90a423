"""Take spans in a given order, each unless it conflicts with one that was taken. This is not public."""

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays
from spansieve.structures._arrays import Flags, Ints
from spansieve.structures._compile import kernel


def take_in_order(spans: ArrayLike, may_nest: bool) -> Flags:
    """Which of some distinct spans (S, 2) are taken. Those that overlap conflict, unless they may nest and do."""
    places = _arrays.span_list(spans)
    if not len(places):
        return np.zeros(0, np.bool_)
    places = places - places.min()
    return _take(places, int(places.max()), may_nest)


@kernel
def _take(spans: Ints, highest: int, may_nest: bool) -> Flags:
    taken, covered = np.zeros(len(spans), np.bool_), np.zeros(highest, np.bool_)
    # Among the taken spans: the furthest end of those from each place, and the earliest start of those up to it.
    furthest, earliest = np.zeros(highest + 1, np.int64), np.zeros(highest + 1, np.int64)
    for place in range(highest + 1):
        furthest[place] = earliest[place] = place
    for span in range(len(spans)):
        start, end = spans[span, 0], spans[span, 1]
        fits, place = True, start
        while fits and place < end:
            if may_nest:
                fits = place == start or (furthest[place] <= end and earliest[place] >= start)
            else:
                fits = not covered[place]
            place += 1
        if fits:
            taken[span] = True
            furthest[start], earliest[end] = max(furthest[start], end), min(earliest[end], start)
            for place in range(start, end):
                covered[place] = True
    return taken
