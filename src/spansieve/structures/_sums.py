"""log Z of a semi-Markov lattice, and its gradients, in O(N * (K * C + C * C)).

At each position the forward pass folds the transitions and then the widths. It keeps the share that each term had in
its sum, so the backward pass only hands probability back along those shares, and needs no exponentials.
"""

from typing import NamedTuple

import numpy as np

from spansieve.structures._arrays import Floats, Ints, Scores
from spansieve.structures._compile import helper, kernel
from spansieve.structures._lattice import Lattice


class Tape(NamedTuple):
    log_z: Floats  # (B,)
    entering: Floats  # (B, N, C) the log-sum of all that comes before a segment with this start and label
    ending: Floats


class Gradients(NamedTuple):
    scores: Scores
    transitions: Floats
    start: Floats
    end: Floats


def forward(lattice: Lattice) -> Tape:
    return Tape(*_forward(*lattice))


def backward(lattice: Lattice, tape: Tape, seeds: Floats) -> Gradients:
    """The gradients of the sum of `seeds * log_z`."""
    out = np.zeros_like(lattice.scores)
    return Gradients(out, *_backward(*lattice, *tape, seeds, out))


def marginals(lattice: Lattice) -> Scores:
    return backward(lattice, forward(lattice), np.ones(len(lattice.lengths))).scores


@helper
def _add(a: float, b: float) -> float:
    if a < b:
        a, b = b, a
    return a if b == -np.inf else a + float(np.log1p(np.exp(b - a)))


@kernel
def _forward(
    scores: Scores, transitions: Floats, lengths: Ints, start: Floats, end: Floats
) -> tuple[Floats, Floats, Floats]:
    rows, words, widths, size = scores.shape
    log_z, entering, ending = (
        np.zeros(rows),
        np.full((rows, words, size), -np.inf),
        np.full((rows, words, size), -np.inf),
    )
    for row in range(rows):
        for word in range(lengths[row]):
            for c in range(size):
                total = start[c]
                if word:
                    total = -np.inf
                    for a in range(size):
                        total = _add(total, ending[row, word - 1, a] + transitions[a, c])
                entering[row, word, c] = total
                for k in range(min(widths, lengths[row] - word)):
                    ending[row, word + k, c] = _add(ending[row, word + k, c], total + scores[row, word, k, c])
        if lengths[row]:
            log_z[row] = -np.inf
            for c in range(size):
                log_z[row] = _add(log_z[row], ending[row, lengths[row] - 1, c] + end[c])
    return log_z, entering, ending


@kernel
def _backward(
    scores: Scores,
    transitions: Floats,
    lengths: Ints,
    start: Floats,
    end: Floats,
    log_z: Floats,
    entering: Floats,
    ending: Floats,
    seeds: Floats,
    out: Scores,
) -> tuple[Floats, Floats, Floats]:
    rows, words, widths, size = scores.shape
    moves, first, last = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for row in range(rows):
        if lengths[row] == 0 or log_z[row] == -np.inf:
            continue
        flow = np.zeros((words, size))
        for c in range(size):
            flow[lengths[row] - 1, c] = seeds[row] * np.exp(ending[row, lengths[row] - 1, c] + end[c] - log_z[row])
            last[c] += flow[lengths[row] - 1, c]
        for word in range(lengths[row] - 1, -1, -1):
            for c in range(size):
                total = 0.0
                for k in range(min(widths, lengths[row] - word)):
                    if flow[word + k, c] != 0:
                        share = flow[word + k, c] * np.exp(
                            entering[row, word, c] + scores[row, word, k, c] - ending[row, word + k, c]
                        )
                        out[row, word, k, c] = share
                        total += share
                if word == 0:
                    first[c] += total
                elif total != 0:
                    for a in range(size):
                        share = total * np.exp(ending[row, word - 1, a] + transitions[a, c] - entering[row, word, c])
                        flow[word - 1, a] += share
                        moves[a, c] += share
    return moves, first, last
