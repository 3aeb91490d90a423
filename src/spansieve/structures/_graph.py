"""The graph whose paths are the maximal non-overlapping sets of candidates, for a whole batch.

a -> b is an edge if a ends at or before b's start and no candidate lies wholly between them. The predecessors of a
candidate are one run in end order, its *window*, so the edges are never listed. Windows only move forwards.
"""

from typing import NamedTuple

import numpy as np

from spansieve.structures._arrays import Floats, Ints, ranked
from spansieve.structures._compile import kernel


class Graph(NamedTuple):
    offsets: Ints  # (B + 1,) each row's part of by_start and by_end
    by_start: Ints  # the candidates that are not forbidden
    by_end: Ints
    windows: Ints  # (S, 2) each candidate's predecessors as a slice of by_end; empty if it begins a path
    last: Ints  # (B, 2) the candidates that finish a path, likewise


def text_order(spans: Ints) -> tuple[Ints, Ints]:
    """The order by start, end and index, and the spans in that order with positions small enough to count-sort."""
    count = len(spans)
    if count == 0:
        return np.empty(0, np.int64), spans
    low = int(spans.min())
    if int(spans.max()) - low > 16 * count + 1024:
        spans, low = ranked(spans), 0
    widths = spans[:, 1] - spans[:, 0]
    index_bits, width_bits = count.bit_length(), int(widths.max()).bit_length()
    if (int(spans.max()) - low).bit_length() + width_bits + index_bits > 63:
        order = np.lexsort((widths, spans[:, 0]))
    else:  # sorting one packed key is several times faster, and kinder to the cache
        order = spans[:, 0] - low
        order <<= width_bits
        order |= widths
        order <<= index_bits
        order |= np.arange(count)
        order.sort()
        order &= (1 << index_bits) - 1
    return order, spans.take(order, axis=0)


def link(offsets: Ints, spans: Ints, scores: Floats) -> Graph:
    """Each row's spans must be in start order. Those that score -inf are left out, and so block no others."""
    by_start, by_end = np.empty((2, len(spans)), np.int64)
    return _with_windows(_sort(offsets, spans, scores, by_start, by_end), by_start, by_end, spans)


def mirrored(graph: Graph, spans: Ints) -> Graph:
    """The graph of the whole batch read backwards, its rows too."""
    kept = graph.offsets[-1]
    by_start, by_end = graph.by_end[:kept][::-1].copy(), graph.by_start[:kept][::-1].copy()
    return _with_windows(kept - graph.offsets[::-1], by_start, by_end, (-spans).take([1, 0], axis=1))


def _with_windows(offsets: Ints, by_start: Ints, by_end: Ints, spans: Ints) -> Graph:
    graph = Graph(offsets, by_start, by_end, np.empty_like(spans), np.empty((len(offsets) - 1, 2), np.int64))
    _fill_windows(*graph, spans)
    return graph


@kernel
def _sort(offsets: Ints, spans: Ints, scores: Floats, by_start: Ints, by_end: Ints) -> Ints:
    """Fills both orders, the second by a counting sort, and returns their offsets."""
    kept_offsets, extent = np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        count = kept_offsets[row]
        for candidate in range(offsets[row], offsets[row + 1]):
            by_start[count] = candidate
            count += scores[candidate] != -np.inf
            extent = max(extent, spans[candidate, 1] - spans[offsets[row], 0])
        kept_offsets[row + 1] = count
    places = np.zeros(extent + 2, np.int64)
    for row in range(len(offsets) - 1):
        first, stop = kept_offsets[row], kept_offsets[row + 1]
        origin = spans[offsets[row], 0] if first < stop else 0
        for key in range(len(places)):
            places[key] = 0
        for place in range(first, stop):
            places[spans[by_start[place], 1] - origin] += 1
        for key in range(len(places)):
            places[key], first = first, first + places[key]
        for place in range(kept_offsets[row], stop):
            key = spans[by_start[place], 1] - origin
            by_end[places[key]] = by_start[place]
            places[key] += 1
    return kept_offsets


@kernel
def _fill_windows(offsets: Ints, by_start: Ints, by_end: Ints, windows: Ints, last: Ints, spans: Ints) -> None:
    """A window holds the candidates that have ended, less those that ended by the start of one of them."""
    for row in range(len(last)):
        low = high = offsets[row]
        stop = offsets[row + 1]
        for place in range(offsets[row], stop + 1):  # the row's end is a candidate that starts after all others
            while high < stop and (place == stop or spans[by_end[high], 1] <= spans[by_start[place], 0]):
                while spans[by_end[low], 1] <= spans[by_end[high], 0]:
                    low += 1
                high += 1
            if place < stop:
                windows[by_start[place], 0], windows[by_start[place], 1] = low, high
        last[row, 0], last[row, 1] = low, high
