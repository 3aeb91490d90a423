"""From dense (B, N, K, C) scores to lists of candidates, for decoding and for training."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays, _gold, _graph
from spansieve.structures._arrays import Floats, Ints, Scores
from spansieve.structures._compile import kernel


class GlobalLoss(NamedTuple):
    losses: Floats  # (B,)
    cells: Ints  # (S,) where the training graph's candidates lie in the flattened scores
    cell_gradients: Floats  # (S,)
    transition_gradients: Floats  # (B, C, C)


def checked(
    filter_scores: ArrayLike, global_scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike
) -> tuple[Scores, Scores, Floats, Ints]:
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
    offsets, spans, labels = candidates(_training_labels(best_labels(filters, sizes), gold_labels, sizes, len(moves)))
    cells, values = gather(scores, offsets, spans, labels)
    log_z, marginals, counts = _graph.expectations(offsets, spans, labels, values, moves)
    is_gold = gold_labels.ravel()[cells // len(moves)] > 0
    losses = _gold.differences(log_z, _subtract_gold(marginals, counts, offsets, labels, values, moves, is_gold))
    losses[_has_nan(filters, sizes) | _has_nan(scores, sizes)] = np.nan
    return GlobalLoss(losses, cells, marginals, counts)


@kernel
def best_labels(scores: Scores, lengths: Ints) -> Ints:
    """(B, N, K): each span's best label, the lowest on a tie, and null past the row's length."""
    rows, words, widths, size = scores.shape
    labels = np.zeros((rows, words, widths), np.int64)
    for row in range(rows):
        for start in range(lengths[row]):
            for width in range(min(widths, lengths[row] - start)):
                peak = scores[row, start, width, 0]
                for label in range(1, size):
                    if scores[row, start, width, label] > peak:
                        peak, labels[row, start, width] = scores[row, start, width, label], label
    return labels


@kernel
def candidates(dense_labels: Ints) -> tuple[Ints, Ints, Ints]:
    """Offsets, spans and labels of the cells that are not null, in text order."""
    rows, words, widths = dense_labels.shape
    count = 0
    for label in dense_labels.reshape(-1):
        count += label != 0
    offsets, spans, labels = np.zeros(rows + 1, np.int64), np.empty((count, 2), np.int64), np.empty(count, np.int64)
    count = 0
    for row in range(rows):
        for start in range(words):
            for width in range(widths):
                if dense_labels[row, start, width]:
                    spans[count, 0], spans[count, 1] = start, start + width + 1
                    labels[count] = dense_labels[row, start, width]
                    count += 1
        offsets[row + 1] = count
    return offsets, spans, labels


@kernel
def gather(scores: Scores, offsets: Ints, spans: Ints, labels: Ints) -> tuple[Ints, Floats]:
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
def _training_labels(labels: Ints, gold: Ints, lengths: Ints, size: int) -> Ints:
    """In place: gold spans take their gold label, and candidates that overlap no gold span become null."""
    rows, words, widths = gold.shape
    covered = np.zeros((rows, words), np.bool_)
    for row in range(rows):
        for start in range(lengths[row]):
            for width in range(min(widths, lengths[row] - start)):
                if gold[row, start, width] >= size:
                    raise ValueError("gold: expected labels below the number of labels in the scores")
                if gold[row, start, width] > 0:
                    labels[row, start, width] = gold[row, start, width]
                    if covered[row, start]:
                        raise ValueError("gold: expected spans that do not overlap")
                    for word in range(start, start + width + 1):
                        covered[row, word] = True
        for start in range(lengths[row]):
            for width in range(min(widths, lengths[row] - start)):
                if covered[row, start + width]:
                    break
                labels[row, start, width] = 0
    return labels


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
def _has_nan(scores: Scores, lengths: Ints) -> _arrays.Flags:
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
