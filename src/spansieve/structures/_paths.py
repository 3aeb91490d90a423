"""Best paths and sums over paths in a graph of candidates."""

import numpy as np

from spansieve.structures import _lanes as lanes
from spansieve.structures._arrays import Flags, Floats, Ints
from spansieve.structures._compile import helper, kernel
from spansieve.structures._graph import Graph, link, mirrored
from spansieve.structures._lanes import LANES, LOWEST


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
    after, log_z = sweep(mirrored(graph, spans), labels, scores, transitions.T.copy(), best=False)
    log_z = log_z[::-1].copy()
    counts = np.zeros((len(log_z), *transitions.shape))
    with np.errstate(invalid="ignore"):
        onward = scores + after - np.repeat(np.where(log_z == -np.inf, np.inf, log_z), offsets[1:] - offsets[:-1])
        before, _ = _sweep(*graph, labels, scores, transitions, False, onward, counts)
        return log_z, np.exp(before + onward), counts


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
    When `older` runs out, the whole window becomes the older part.
    """
    size, room = len(transitions), len(transitions) + LANES
    before, rest, totals = np.empty(len(scores)), np.empty(len(scores)), np.empty(len(last))
    older, newer, folded, arrivals = np.empty(size), np.empty(size), np.empty(size), np.empty(room)
    present, terms, peaks = np.empty(size, np.int64), np.empty((size, room)), np.empty(room)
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
                _arrive(folded, present, count, transitions, best, arrivals, peaks, terms)
            label = labels[candidate]
            before[candidate] = arrivals[label]
            if len(onward):
                share = np.exp(peaks[label] + onward[candidate])
                for slot in range(count):
                    counts[row, present[slot], label] += share * terms[slot, label]
        totals[row] = 0.0 if last[row, 0] == last[row, 1] else -np.inf
        for slot in range(last[row, 0], last[row, 1]):
            totals[row] = _combine(totals[row], before[by_end[slot]] + scores[by_end[slot]], best)
    return before, totals


@helper
def _arrive(
    folded: Floats,
    present: Ints,
    count: int,
    transitions: Floats,
    best: bool,
    out: Floats,
    peaks: Floats,
    terms: Floats,
) -> None:
    """From a window's first `count` labels and their totals to each next label. A sum is exp(peak) times its terms."""
    for block in range(0, len(transitions), LANES):
        peak = lanes.full(-np.inf)
        for slot in range(count):
            peak = lanes.maximum(folded[slot] + lanes.load_scores(transitions, (present[slot], block)), peak)
        lanes.store(peaks, (block,), peak)
        if not best:
            peak, total = lanes.maximum(peak, LOWEST), lanes.full(0.0)
            for slot in range(count):
                term = lanes.exp(folded[slot] + lanes.load_scores(transitions, (present[slot], block)) - peak)
                lanes.store(terms, (slot, block), term)
                total = total + term
            peak = peak + lanes.log(total)
        lanes.store(out, (block,), peak)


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
