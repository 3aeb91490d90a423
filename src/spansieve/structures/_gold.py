"""The score of a given segmentation of a semi-Markov lattice, and its gradient.

`gold` (B, N, K) holds the label of each given segment and -1 elsewhere. Any other word is a one-word null segment.
"""

import numpy as np

from spansieve.structures._arrays import Floats, Ints, ScoreArray
from spansieve.structures._compile import helper, kernel
from spansieve.structures._lattice import Lattice


def losses(lattice: Lattice, log_z: Floats, gold: Ints) -> Floats:
    return differences(log_z, _path_scores(*lattice, gold))


def differences(log_z: Floats, gold_scores: Floats) -> Floats:
    """Infinite where gold is forbidden, even if all else is too. Never below 0, which only rounding could give."""
    forbidden = gold_scores == -np.inf
    with np.errstate(invalid="ignore"):
        return np.maximum(np.where(forbidden & (log_z == -np.inf), 0.0, log_z) - gold_scores, 0.0)


@kernel
def _path_scores(
    scores: ScoreArray, transitions: Floats, lengths: Ints, start: Floats, end: Floats, gold: Ints
) -> Floats:
    totals = np.zeros(len(lengths))
    for row in range(len(lengths)):
        word, previous = 0, -1
        while word < lengths[row]:
            width, label = _segment_at(gold, row, word)
            totals[row] += scores[row, word, width, label] + (transitions[previous, label] if word else start[label])
            word, previous = word + width + 1, label
        if word:
            totals[row] += end[previous]
    return totals


@kernel
def subtract_paths(
    scores: ScoreArray, transitions: Floats, start: Floats, end: Floats, lengths: Ints, gold: Ints, seeds: Floats
) -> None:
    """Take the gradient of the sum of the paths' scores times `seeds` off the four gradients given."""
    for row in range(len(lengths)):
        word, previous = 0, -1
        while word < lengths[row]:
            width, label = _segment_at(gold, row, word)
            scores[row, word, width, label] -= seeds[row]
            if word:
                transitions[previous, label] -= seeds[row]
            else:
                start[label] -= seeds[row]
            word, previous = word + width + 1, label
        if word:
            end[previous] -= seeds[row]


@helper
def _segment_at(gold: Ints, row: int, word: int) -> tuple[int, int]:
    for width in range(gold.shape[2]):
        if gold[row, word, width] >= 0:
            return width, gold[row, word, width]
    return 0, 0
