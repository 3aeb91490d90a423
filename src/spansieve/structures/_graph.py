"""The graph whose paths are the maximal non-overlapping sets of candidates, for a whole batch.

a -> b is an edge if a ends at or before b's start and no candidate lies wholly between them. The predecessors of a
candidate are one run in end order, its *window*, so the edges are never listed. Windows only move forwards.
"""

from typing import NamedTuple

import numpy as np

from spansieve.structures._arrays import Flags, Floats, Ints, ranked
from spansieve.structures._compile import helper, kernel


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
    """Each row's spans must be in start order. Those that score -inf are left out, so they keep no others off a path."""
    by_start, by_end = np.empty((2, len(spans)), np.int64)
    return _with_windows(_sort(offsets, spans, scores, by_start, by_end), by_start, by_end, spans)


def best_paths(graph: Graph, labels: Ints, scores: Floats, transitions: Floats) -> Flags:
    """Marks each row's best path."""
    before, _ = sweep(graph, labels, scores, transitions, best=True)
    return _trace(graph.by_end, graph.windows, graph.last, labels, scores, transitions, before)


def sweep(graph: Graph, labels: Ints, scores: Floats, transitions: Floats, *, best: bool) -> tuple[Floats, Floats]:
    """The best score, or log-sum, of the paths up to each candidate (its own score left out) and through each row."""
    return _sweep(*graph, labels, scores, transitions, best, np.empty(0), np.empty((0, 0, 0)))


def expectations(
    offsets: Ints, spans: Ints, labels: Ints, scores: Floats, transitions: Floats
) -> tuple[Floats, Floats, Floats]:
    """log Z (B,), the candidates' marginals (S,) and the expected count of each transition (B, C, C)."""
    graph = link(offsets, spans, scores)
    after, log_z = sweep(_mirrored(graph, spans), labels, scores, transitions.T.copy(), best=False)
    log_z = log_z[::-1].copy()
    counts = np.zeros((len(log_z), *transitions.shape))
    with np.errstate(invalid="ignore"):
        onward = scores + after - np.repeat(np.where(log_z == -np.inf, np.inf, log_z), offsets[1:] - offsets[:-1])
        before, _ = _sweep(*graph, labels, scores, transitions, False, onward, counts)
        return log_z, np.exp(before + onward), counts


def _mirrored(graph: Graph, spans: Ints) -> Graph:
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


@helper
def _combine(a: float, b: float, best: bool) -> float:
    """The maximum or the log-sum. NaN wins."""
    if a < b:
        a, b = b, a
    if b == -np.inf:
        return a
    if best:
        return a if b == b else b
    return a + float(np.log(1.0 + np.exp(b - a)))


@kernel
def _sweep(
    offsets: Ints,
    by_start: Ints,
    by_end: Ints,
    windows: Ints,
    last: Ints,
    labels: Ints,
    scores: Floats,
    transitions: Floats,
    best: bool,
    onward: Floats,
    counts: Floats,
) -> tuple[Floats, Floats]:
    """See `sweep`. Given the log-probability of going `onward` from each candidate, it also fills `counts`.

    The window is folded by label, in O(S * C) however many edges there are. Neither a maximum nor a log-sum can give
    a term back, so the window has two parts: `newer` only grows, and `older` steps through totals saved in `rest`.
    """
    size = len(transitions)
    before, rest, totals = np.empty(len(scores)), np.empty(len(scores)), np.empty(len(last))
    older, newer, folded, terms = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    present = np.empty(size, np.int64)
    for candidate in range(len(scores)):
        before[candidate] = -np.inf
    for row in range(len(last)):
        low = high = offsets[row]
        split, count = -1, 0
        for place in range(offsets[row], offsets[row + 1]):
            candidate = by_start[place]
            new_low, new_high = windows[candidate, 0], windows[candidate, 1]
            if new_low == new_high:
                before[candidate] = 0.0
                continue
            if new_high != high:
                if new_low >= split:
                    for label in range(size):
                        older[label] = newer[label] = -np.inf
                    for slot in range(new_high - 1, new_low - 1, -1):
                        other = by_end[slot]
                        rest[slot] = older[labels[other]]
                        older[labels[other]] = _combine(rest[slot], before[other] + scores[other], best)
                    split = new_high
                else:
                    for slot in range(low, new_low):
                        older[labels[by_end[slot]]] = rest[slot]
                    for slot in range(high, new_high):
                        other = by_end[slot]
                        newer[labels[other]] = _combine(newer[labels[other]], before[other] + scores[other], best)
                low, high, count = new_low, new_high, 0
                for label in range(size):
                    present[count], folded[count] = label, _combine(older[label], newer[label], best)
                    count += folded[count] != -np.inf
            peak = -np.inf
            for slot in range(count):
                terms[slot] = folded[slot] + transitions[present[slot], labels[candidate]]
                peak = _combine(peak, terms[slot], True)
            if best or peak == -np.inf:
                before[candidate] = peak
                continue
            total = 0.0
            for slot in range(count):
                terms[slot] = np.exp(terms[slot] - peak)
                total += terms[slot]
            before[candidate] = peak + np.log(total)
            if len(onward):
                share = np.exp(peak + onward[candidate])
                for slot in range(count):
                    counts[row, present[slot], labels[candidate]] += share * terms[slot]
        totals[row] = 0.0 if last[row, 0] == last[row, 1] else -np.inf
        for slot in range(last[row, 0], last[row, 1]):
            totals[row] = _combine(totals[row], before[by_end[slot]] + scores[by_end[slot]], best)
    return before, totals


@kernel
def _trace(
    by_end: Ints, windows: Ints, last: Ints, labels: Ints, scores: Floats, transitions: Floats, before: Floats
) -> Flags:
    """Walk back through the windows. Those along one path are disjoint, so this is linear."""
    chosen = np.zeros(len(scores), np.bool_)
    for row in range(len(last)):
        low, high, following = last[row, 0], last[row, 1], -1
        while low < high:
            winner, peak = -1, -np.inf
            for slot in range(low, high):
                other = by_end[slot]
                score = before[other] + scores[other]
                if following >= 0:
                    score += transitions[labels[other], labels[following]]
                if score > peak:
                    winner, peak = other, score
            if winner < 0:
                break
            chosen[winner] = True
            low, high, following = windows[winner, 0], windows[winner, 1], winner
    return chosen
