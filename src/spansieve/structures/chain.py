"""The linear-chain CRF: a distribution over each row's tag sequences.

`scores[b, i, t]` scores word i with tag t, and `transitions[a, b]` tag a followed by b. `start` and `end` score the
first and last tag. -inf forbids; cells past a row's length are ignored.
"""

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _lattice, _sums, _viterbi
from spansieve.structures._arrays import Floats, Ints, ScoreArray

__all__ = ["best_path", "k_best", "log_partition", "marginals"]  # the rest is not public


def log_partition(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Floats:
    """Return log Z, (B,): 0 for an empty row, and -inf for one with no allowed path.

    `scores` is (B, N, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        chain.log_partition(np.zeros((1, 3, 2)), np.zeros((2, 2)), [3])
    """
    return _sums.forward(_lattice.of_words(scores, transitions, lengths, start, end)).log_z


def marginals(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> ScoreArray:
    """Return the probability of each tag at each word, (B, N, C).

    `scores` is (B, N, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        chain.marginals(np.zeros((1, 3, 2)), np.zeros((2, 2)), [3])
    """
    return _sums.marginals(_lattice.of_words(scores, transitions, lengths, start, end))[:, :, 0]


def best_path(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Ints:
    """Return the best tags, (B, N): -1 past a row's length, and throughout a row with no allowed path.

    `scores` is (B, N, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        chain.best_path(np.zeros((1, 3, 2)), np.zeros((2, 2)), [3])
    """
    lattice = _lattice.of_words(scores, transitions, lengths, start, end)
    segments, first = _viterbi.best_paths(lattice)
    found = np.where(first == 0, lattice.lengths, 0)
    return np.where(np.arange(segments.shape[1]) < found[:, None], segments[:, :, 2], -1)


def k_best(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    k: int,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> list[list[tuple[Ints, float]]]:
    """Return for each row up to `k` of (tags as from `best_path`, score), best first.

    `scores` is (B, N, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        chain.k_best(np.zeros((1, 3, 2)), np.zeros((2, 2)), [3], k=2)
    """
    lattice = _lattice.of_words(scores, transitions, lengths, start, end)
    rows, words = lattice.scores.shape[:2]
    return [
        [(np.append(path[:, 2], np.full(words - len(path), -1)), score) for path, score in paths]
        for paths in (_viterbi.k_best(lattice, row, k) for row in range(rows))
    ]


def messages(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> tuple[Floats, Floats, Floats]:
    """log alpha and log beta, both (B, N, T) and -inf past a row's length, and log Z (B,).

    Alpha includes `start` and the word's own score; beta includes `end` and leaves the word's own score out.
    """
    ahead = _lattice.of_words(scores, transitions, lengths, start, end)
    rows, words, _, tags = ahead.scores.shape
    opposite = ahead.lengths[:, None] - 1 - np.arange(words)
    live, reverse = opposite >= 0, (np.arange(rows)[:, None], np.maximum(opposite, 0))
    # Beta is what comes before a word when the row is read backwards.
    behind = _lattice.of_spans(ahead.scores[reverse], ahead.transitions.T, ahead.lengths, ahead.end, ahead.start)
    log_beta = _sums.forward(behind).entering[reverse][:, :, :tags]
    del behind  # a long row's tables are large, so each goes before the next is made
    log_z, entering = _sums.forward(ahead)[:2]
    log_alpha = entering[:, :, :tags]
    np.add(log_alpha, ahead.scores[:, :, 0], out=log_alpha, where=live[:, :, None])
    log_alpha[~live] = log_beta[~live] = -np.inf
    return log_alpha, log_beta, log_z
