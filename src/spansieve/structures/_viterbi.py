"""The best segmentations of a semi-Markov lattice."""

import numpy as np

from spansieve.structures import _lanes as lanes
from spansieve.structures._arrays import Floats, Ints, ScoreArray
from spansieve.structures._compile import kernel
from spansieve.structures._lanes import LANES
from spansieve.structures._lattice import Lattice
from spansieve.structures._search import best_solutions


def best_paths(lattice: Lattice) -> tuple[Ints, Ints]:
    """Segments (B, N, 3) and `first` (B,): row b's path is `segments[b, first[b]:lengths[b]]`."""
    return _best_paths(lattice.scores, lanes.padded(lattice.transitions), lattice.lengths, lattice.start, lattice.end)


def k_best(lattice: Lattice, row: int, k: int) -> list[tuple[Ints, float]]:
    """Up to k segmentations of one row as ((M, 3) segments, score), best first."""
    scores, length = lattice.scores[row], int(lattice.lengths[row])
    transitions = lanes.padded(lattice.transitions)
    entering, ending = np.empty((2, length, len(transitions)))
    _fill(scores, transitions, length, lattice.start, entering, ending)
    entering = entering[:, : scores.shape[2]]

    # A node is a boundary and the label after it; its options are the label and width of the segment before it.
    def options(node: tuple[int, int]) -> Floats:
        boundary, following = node
        if boundary == 0:
            return np.zeros(1)
        widths = np.arange(min(scores.shape[1], boundary))
        starts = boundary - 1 - widths
        moves = lattice.end if boundary == length else lattice.transitions[:, following]
        return np.ravel((entering[starts] + scores[starts, widths] + moves).T)

    def follow(node: tuple[int, int], option: int) -> tuple[tuple[int, int, int] | None, tuple[tuple[int, int], ...]]:
        boundary = node[0]
        if boundary == 0:
            return None, ()
        label, width = divmod(option, min(scores.shape[1], boundary))
        return (boundary - 1 - width, boundary, label), ((boundary - 1 - width, label),)

    solutions = best_solutions((length, 0), options, follow, k)
    return [(np.array(segments, np.int64).reshape(-1, 3), score) for segments, score in solutions]


@kernel
def _best_paths(
    scores: ScoreArray, transitions: Floats, lengths: Ints, start: Floats, end: Floats
) -> tuple[Ints, Ints]:
    """Finding each winner again on the way back is far cheaper than keeping back-pointers for every cell."""
    rows, words, widths, size = scores.shape
    segments, first = np.empty((rows, words, 3), np.int64), np.empty(rows, np.int64)
    entering, ending = np.empty((words, len(transitions))), np.empty((words, len(transitions)))
    for row in range(rows):
        _fill(scores[row], transitions, lengths[row], start, entering, ending)
        boundary = place = lengths[row]
        following = -1
        while boundary > 0:
            label, peak = -1, -np.inf
            for other in range(size):
                score = ending[boundary - 1, other] + (end[other] if following < 0 else transitions[other, following])
                if score > peak:
                    label, peak = other, score
            if label < 0:
                place = lengths[row]
                break
            begin, peak = boundary - 1, -np.inf
            for width in range(min(widths, boundary)):
                word = boundary - 1 - width
                score = entering[word, label] + scores[row, word, width, label]
                if score > peak:
                    begin, peak = word, score
            place -= 1
            segments[row, place, 0], segments[row, place, 1], segments[row, place, 2] = begin, boundary, label
            boundary, following = begin, label
        first[row] = place
    return segments, first


@kernel
def _fill(
    scores: ScoreArray, transitions: Floats, length: int, start: Floats, entering: Floats, ending: Floats
) -> None:
    """The best score before a segment with each first word and label, and up to one with each last word and label."""
    _, widths, size = scores.shape
    for word in range(length):
        for block in range(0, size, LANES):
            before = lanes.full(-np.inf) if word else lanes.load_scores(start, (block,))
            for label in range(size if word else 0):
                before = lanes.maximum(ending[word - 1, label] + lanes.load(transitions, (label, block)), before)
            lanes.store(entering, (word, block), before)
            peak = lanes.full(-np.inf)
            for width in range(min(widths, word + 1) - 1, -1, -1):
                first = word - width
                score = lanes.load(entering, (first, block)) + lanes.load_scores(scores, (first, width, block))
                peak = lanes.maximum(score, peak)
            lanes.store(ending, (word, block), peak)
