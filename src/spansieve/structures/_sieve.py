"""From dense (B, N, K, C) scores to lists of candidates, for decoding and for training."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays, _gold, _paths
from spansieve.structures import _lanes as lanes
from spansieve.structures._arrays import Floats, Ints, ScoreArray
from spansieve.structures._compile import helper, kernel
from spansieve.structures._lanes import LANES


class GlobalLoss(NamedTuple):
    losses: Floats  # (B,)
    cells: Ints  # (S,) where the training graph's candidates lie in the flattened scores
    cell_gradients: Floats  # (S,)
    transition_gradients: Floats  # (B, C, C)


def checked(
    filter_scores: ArrayLike, global_scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike
) -> tuple[ScoreArray, ScoreArray, Floats, Ints]:
    filters = _arrays.dense_scores("filter_scores", filter_scores)
    scores = _arrays.dense_scores("global_scores", global_scores)
    _arrays.check_shape("global_scores", scores.shape, filters.shape)
    moves = _arrays.floats("transitions", transitions, scores.shape[3:] * 2)
    return filters, scores, moves, _arrays.row_lengths(lengths, scores)


def global_loss(
    filter_scores: ArrayLike, global_scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike, gold: ArrayLike
) -> GlobalLoss:
    """log Z minus the gold path's score, on the graph of the gold spans and the candidates that overlap them."""
    filters, scores, moves, sizes = checked(filter_scores, global_scores, transitions, lengths)
    gold_labels = _arrays.integers("gold", gold, scores.shape[:3])
    offsets, spans, labels = _room_for_all(filters)
    _keep_for_training(filters, sizes, gold_labels, offsets, spans, labels)
    spans, labels = spans[: offsets[-1]], labels[: offsets[-1]]
    cells, values = gather(scores, offsets, spans, labels)
    log_z, marginals, counts = _paths.expectations(offsets, spans, labels, values, moves)
    is_gold = gold_labels.ravel()[cells // len(moves)] > 0
    losses = _gold.differences(log_z, _subtract_gold(marginals, counts, offsets, labels, values, moves, is_gold))
    losses[_has_nan(filters, sizes) | _has_nan(scores, sizes)] = np.nan
    return GlobalLoss(losses, cells, marginals, counts)


def candidates(scores: ScoreArray, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """Offsets, spans and labels of the spans whose best label is not null, in text order."""
    offsets, spans, labels = _room_for_all(scores)
    _keep_candidates(scores, lengths, offsets, spans, labels)
    return offsets, spans[: offsets[-1]].copy(), labels[: offsets[-1]].copy()


def _room_for_all(scores: ScoreArray) -> tuple[Ints, Ints, Ints]:
    most = scores.size // scores.shape[3]
    return np.zeros(len(scores) + 1, np.int64), np.empty((most, 2), np.int64), np.empty(most, np.int64)


@helper
def _best_label(scores: ScoreArray, row: int, start: int, width: int) -> int:
    """The lowest on a tie."""
    peaks = lanes.load_scores(scores, (row, start, width, 0))
    for block in range(LANES, scores.shape[3], LANES):
        peaks = lanes.maximum(lanes.load_scores(scores, (row, start, width, block)), peaks)
    best = 0
    if lanes.any_above(peaks, scores[row, start, width, 0]):
        peak = lanes.max_of(peaks)
        for label in range(scores.shape[3] - 1, 0, -1):
            best = label if scores[row, start, width, label] == peak else best
    return best


@kernel
def _keep_candidates(scores: ScoreArray, lengths: Ints, offsets: Ints, spans: Ints, labels: Ints) -> None:
    count = 0
    for row in range(len(lengths)):
        for start in range(lengths[row]):
            for width in range(min(scores.shape[2], lengths[row] - start)):
                label = _best_label(scores, row, start, width)
                if label:
                    spans[count, 0], spans[count, 1], labels[count] = start, start + width + 1, label
                    count += 1
        offsets[row + 1] = count


@kernel
def gather(scores: ScoreArray, offsets: Ints, spans: Ints, labels: Ints) -> tuple[Ints, Floats]:
    """Each candidate's place in the flattened scores, and its score."""
    rows, words, widths, size = scores.shape
    cells, values = np.empty(len(labels), np.int64), np.empty(len(labels))
    for row in range(rows):
        for candidate in range(offsets[row], offsets[row + 1]):
            start, width, label = spans[candidate, 0], spans[candidate, 1] - spans[candidate, 0] - 1, labels[candidate]
            if not (0 <= start < words and 0 <= width < widths and 0 <= label < size):
                raise ValueError("global_scores: expected the shape of the scores that were sieved")
            cells[candidate] = ((row * words + start) * widths + width) * size + label
            values[candidate] = scores[row, start, width, label]
    return cells, values


@kernel
def _keep_for_training(scores: ScoreArray, lengths: Ints, gold: Ints, offsets: Ints, spans: Ints, labels: Ints) -> None:
    """Gold spans with their gold label, and the other candidates that overlap one."""
    rows, words, widths, size = scores.shape
    covered, count = np.zeros((rows, words), np.int64), 0
    for row in range(rows):
        for start in range(lengths[row]):
            for width in range(min(widths, lengths[row] - start)):
                if gold[row, start, width] >= size:
                    raise ValueError("gold: expected labels below the number of labels in the scores")
                if gold[row, start, width] > 0:
                    if covered[row, start]:
                        raise ValueError("gold: expected spans that do not overlap")
                    for word in range(start, start + width + 1):
                        covered[row, word] = 1
        for start in range(lengths[row]):
            overlap = 0
            for width in range(min(widths, lengths[row] - start)):
                overlap += covered[row, start + width]
                label = gold[row, start, width]
                if label <= 0 and overlap:
                    label = _best_label(scores, row, start, width)
                if label > 0:
                    spans[count, 0], spans[count, 1], labels[count] = start, start + width + 1, label
                    count += 1
        offsets[row + 1] = count


@kernel
def _subtract_gold(
    marginals: Floats,
    counts: Floats,
    offsets: Ints,
    labels: Ints,
    scores: Floats,
    transitions: Floats,
    is_gold: _arrays.Flags,
) -> Floats:
    """The gold paths' scores. `marginals` and `counts` become the gradients of the losses."""
    totals = np.empty(len(counts))
    for row in range(len(counts)):
        score, previous = 0.0, -1
        for candidate in range(offsets[row], offsets[row + 1]):
            if is_gold[candidate]:
                score += scores[candidate]
                marginals[candidate] -= 1
                if previous >= 0:
                    score += transitions[previous, labels[candidate]]
                    counts[row, previous, labels[candidate]] -= 1
                previous = labels[candidate]
        totals[row] = score
    return totals


@kernel
def _has_nan(scores: ScoreArray, lengths: Ints) -> _arrays.Flags:
    """A NaN filter score would otherwise pass for a null span, and hide that training has diverged."""
    rows, words, widths, size = scores.shape
    cells = scores.reshape(rows, words, widths * size)
    found = np.zeros(rows, np.bool_)
    for row in range(rows):
        count = 0
        for start in range(lengths[row]):
            for cell in range(min(widths, lengths[row] - start) * size):
                count += cells[row, start, cell] != cells[row, start, cell]
        found[row] = count > 0
    return found
