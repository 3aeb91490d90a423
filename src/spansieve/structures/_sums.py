"""log Z of a semi-Markov lattice, and its gradients, in O(N * (K * C + C * C)).

At each word the forward pass folds the transitions and then the widths. The backward pass hands probability back
through the same sums, each term getting its share. The segments' shares are kept, which saves an exponential per cell.

Transitions are folded as a product of probabilities, which needs no exponential per pair of labels. Where that product
is so small that terms may have underflowed, the fold is done in log space instead, so large scores stay exact.
"""

from typing import NamedTuple

import numpy as np

from spansieve.structures import _lanes as lanes
from spansieve.structures._arrays import Floats, Ints, ScoreArray
from spansieve.structures._compile import helper, kernel
from spansieve.structures._lanes import EXP_FLOOR, LANES, LOWEST, Lanes
from spansieve.structures._lattice import Lattice

# Beside a sum this large, the terms that `exp` drops are far below rounding error.
_SAFE_LOG = EXP_FLOOR + 60
_SAFE = float(np.exp(_SAFE_LOG))


class Tape(NamedTuple):
    """What the forward pass found. Label axes are padded to whole lanes; cells past a row's length are not set."""

    log_z: Floats  # (B,)
    entering: Floats  # (B, N, C) the log-sum of all that can come before a segment with this first word and label
    ending: Floats  # (B, N, C) the log-sum of the paths up to a segment with this last word and label
    shares: (
        ScoreArray  # (B, N, K, C) each segment's part of `ending`, by its last word; not set where it is the only one
    )
    transitions: Floats  # (C, C)
    ceilings: Floats  # (C,) the best transition into each label
    odds: Floats  # (C, C) exp(transitions - ceilings)


class Gradients(NamedTuple):
    scores: ScoreArray
    transitions: Floats
    start: Floats
    end: Floats


def forward(lattice: Lattice) -> Tape:
    scores, transitions, lengths, start, end = lattice
    transitions = lanes.padded(transitions)
    entering, ending = (np.empty((*scores.shape[:2], len(transitions))) for _ in range(2))  # each can be freed alone
    shares = np.empty((*scores.shape[:3], len(transitions)), scores.dtype)
    tape = Tape(
        np.zeros(len(lengths)), entering, ending, shares, transitions, np.empty(len(transitions)), transitions.copy()
    )
    _forward(scores, lengths, start, end, *tape)
    return tape


def backward(lattice: Lattice, tape: Tape, seeds: Floats) -> Gradients:
    """The gradients of the sum of `seeds * log_z`."""
    scores, _, lengths, _, end = lattice
    size, out = len(end), np.zeros(scores.shape, scores.dtype)
    transitions, edges = _backward(scores, lengths, end, *tape, tape.odds.T.copy(), seeds, out)
    return Gradients(out, transitions[:size, :size].copy(), edges[0, :size], edges[1, :size])


def marginals(lattice: Lattice) -> ScoreArray:
    return backward(lattice, forward(lattice), np.ones(len(lattice.lengths))).scores


@kernel
def _forward(
    scores: ScoreArray,
    lengths: Ints,
    start: Floats,
    end: Floats,
    log_z: Floats,
    entering: Floats,
    ending: Floats,
    shares: ScoreArray,
    transitions: Floats,
    ceilings: Floats,
    odds: Floats,
) -> None:
    """Fills the tape."""
    rows, _, widths, size = scores.shape
    _fill_odds(transitions, size, ceilings, odds)
    weights, terms = np.empty(len(odds)), np.empty((widths, LANES))
    for row in range(rows):
        cells, entered, ended, parts = scores[row], entering[row], ending[row], shares[row]
        for word in range(lengths[row]):
            scale = _exponentiate(ended, word - 1, weights) if word else 0.0
            for block in range(0, size, LANES):
                if word == 0:
                    before = lanes.load_scores(start, (block,))
                else:
                    total = _product(weights, odds, size, block)
                    before = scale + lanes.load(ceilings, (block,)) + lanes.log(total)
                    if not lanes.all_above(total, _SAFE):
                        before = _fold_in_log_space(ended, word - 1, transitions, size, block)
                lanes.store(entered, (word, block), before)
            for block in range(0, size, LANES):
                lanes.store(ended, (word, block), _fold_widths(entered, cells, word, block, terms, parts))
        if lengths[row]:
            peak = LOWEST
            for label in range(size):
                peak = max(peak, ended[lengths[row] - 1, label] + end[label])
            mass = 0.0
            for block in range(0, size, LANES):
                last = lanes.load(ended, (lengths[row] - 1, block)) + lanes.load_scores(end, (block,))
                mass += lanes.sum_of(lanes.exp(last - peak))
            log_z[row] = peak + np.log(mass)


@kernel
def _backward(
    scores: ScoreArray,
    lengths: Ints,
    end: Floats,
    log_z: Floats,
    entering: Floats,
    ending: Floats,
    shares: ScoreArray,
    transitions: Floats,
    ceilings: Floats,
    odds: Floats,
    odds_back: Floats,
    seeds: Floats,
    out: ScoreArray,
) -> tuple[Floats, Floats]:
    """Fills `out`, and returns the gradients of the transitions and of (start, end)."""
    rows, words, widths, size = scores.shape
    counts, pairs, edges = np.zeros(odds.shape), np.zeros(odds.shape), np.zeros((2, len(odds)))
    flow = np.zeros((words, len(odds)))  # the gradient of `ending`
    weights, ratios, spill = np.empty(len(odds)), np.empty(len(odds)), np.empty(len(odds))
    for row in range(rows):
        length, entered, ended = lengths[row], entering[row], ending[row]
        if length == 0 or log_z[row] == -np.inf or seeds[row] == 0:
            continue
        for block in range(0, size, LANES):
            last = lanes.load(ended, (length - 1, block)) + lanes.load_scores(end, (block,))
            share = seeds[row] * lanes.exp(last - log_z[row])
            lanes.store(flow, (length - 1, block), share)
            _add(edges, 1, block, share)
        for word in range(length - 1, -1, -1):
            scale = _exponentiate(ended, word - 1, weights) if word else 0.0
            for block in range(0, size, LANES):
                lanes.store(spill, (block,), 0.0)
            for block in range(0, size, LANES):
                before, arriving = lanes.load(entered, (word, block)), lanes.full(0.0)
                for width in range(min(widths, length - word)):
                    share = lanes.load(flow, (word + width, block))
                    if widths > 1 and word + width > 0:
                        share = share * lanes.load(shares, (row, word + width, width, block))
                    lanes.store_scores(out, (row, word, width, block), share)
                    arriving = arriving + share
                ratio, log_total = lanes.full(0.0), before - (scale + lanes.load(ceilings, (block,)))
                if word == 0:
                    _add(edges, 0, block, arriving)
                elif lanes.all_above(log_total, _SAFE_LOG):
                    ratio = arriving * lanes.exp(0.0 - log_total)
                    for label in range(size):
                        _add(pairs, label, block, weights[label] * ratio)
                else:
                    for label in range(size):
                        term = ended[word - 1, label] + lanes.load(transitions, (label, block))
                        share = arriving * _share(term, before)
                        _add(counts, label, block, share)
                        spill[label] += lanes.sum_of(share)
                lanes.store(ratios, (block,), ratio)
            for block in range(0, size if word else 0, LANES):
                share = lanes.load(weights, (block,)) * _product(ratios, odds_back, size, block)
                lanes.store(flow, (word - 1, block), share + lanes.load(spill, (block,)))
    for label in range(size):
        for block in range(0, size, LANES):
            _add(counts, label, block, lanes.load(pairs, (label, block)) * lanes.load(odds, (label, block)))
    return counts, edges


@helper
def _share(term: Lanes, log_sum: Lanes) -> Lanes:
    """0 if both are -inf."""
    return lanes.exp(term - lanes.maximum(LOWEST, log_sum))


@helper
def _add(table: Floats, row: int, block: int, values: Lanes) -> None:
    lanes.store(table, (row, block), lanes.load(table, (row, block)) + values)


@helper
def _fill_odds(transitions: Floats, size: int, ceilings: Floats, odds: Floats) -> None:
    for block in range(0, size, LANES):
        ceiling = lanes.full(LOWEST)
        for label in range(size):
            ceiling = lanes.maximum(lanes.load(transitions, (label, block)), ceiling)
        lanes.store(ceilings, (block,), ceiling)
        for label in range(size):
            lanes.store(odds, (label, block), lanes.exp(lanes.load(transitions, (label, block)) - ceiling))


@helper
def _exponentiate(table: Floats, word: int, weights: Floats) -> float:
    """Set `weights` to exp(table[word] - its maximum), and return that maximum."""
    peaks = lanes.full(LOWEST)
    for block in range(0, len(weights), LANES):
        peaks = lanes.maximum(lanes.load(table, (word, block)), peaks)
    peak: float = lanes.max_of(peaks)
    for block in range(0, len(weights), LANES):
        lanes.store(weights, (block,), lanes.exp(lanes.load(table, (word, block)) - peak))
    return peak


@helper
def _product(vector: Floats, matrix: Floats, size: int, block: int) -> Lanes:
    total = lanes.full(0.0)
    for label in range(size):
        total = total + vector[label] * lanes.load(matrix, (label, block))
    return total


@helper
def _fold_in_log_space(ending: Floats, word: int, transitions: Floats, size: int, block: int) -> Lanes:
    peak, total = lanes.full(LOWEST), lanes.full(0.0)
    for label in range(size):
        peak = lanes.maximum(ending[word, label] + lanes.load(transitions, (label, block)), peak)
    for label in range(size):
        total = total + lanes.exp(ending[word, label] + lanes.load(transitions, (label, block)) - peak)
    return peak + lanes.log(total)


@helper
def _fold_widths(
    entering: Floats, scores: ScoreArray, word: int, block: int, terms: Floats, shares: ScoreArray
) -> Lanes:
    """The log-sum over the segments whose last word this is. Sets their `shares`; `terms` is scratch space."""
    widths = min(scores.shape[1], word + 1)
    if widths == 1:
        return lanes.load(entering, (word, block)) + lanes.load_scores(scores, (word, 0, block))
    peak, total = lanes.full(LOWEST), lanes.full(0.0)
    for width in range(widths):
        term = lanes.load(entering, (word - width, block)) + lanes.load_scores(scores, (word - width, width, block))
        lanes.store(terms, (width, 0), term)
        peak = lanes.maximum(term, peak)
    for width in range(widths):
        term = lanes.exp(lanes.load(terms, (width, 0)) - peak)
        lanes.store(terms, (width, 0), term)
        total = total + term
    inverse = 1.0 / lanes.maximum(1.0, total)  # the total is 0 or at least 1
    for width in range(widths):
        lanes.store(shares, (word, width, block), lanes.load(terms, (width, 0)) * inverse)
    return peak + lanes.log(total)
