"""The semi-Markov CRF: a distribution over the ways to cover each row with labelled segments.

`scores[b, i, k, c]` scores span [i, i + k + 1) with label c, and `transitions[a, b]` label a followed by b. `start` and
`end` score the first and last label. -inf forbids; cells past a row's length are ignored.
"""

from numpy.typing import ArrayLike

from spansieve.structures import _lattice, _sums, _viterbi
from spansieve.structures._arrays import Floats, Ints, ScoreArray

__all__ = ["best_path", "k_best", "log_partition", "marginals"]


def log_partition(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> Floats:
    """Return log Z, (B,): 0 for an empty row, and -inf for one with no allowed path.

    `scores` is (B, N, K, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        semi_markov.log_partition(np.zeros((1, 3, 2, 2)), np.zeros((2, 2)), [3])
    """
    return _sums.forward(_lattice.of_spans(scores, transitions, lengths, start, end)).log_z


def marginals(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> ScoreArray:
    """Return the probability of each labelled segment, (B, N, K, C).

    `scores` is (B, N, K, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        semi_markov.marginals(np.zeros((1, 3, 2, 2)), np.zeros((2, 2)), [3])
    """
    return _sums.marginals(_lattice.of_spans(scores, transitions, lengths, start, end))


def best_path(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> list[Ints]:
    """Return each row's best segments, (M, 3), as start, end and label. A row with no allowed path has none.

    `scores` is (B, N, K, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        semi_markov.best_path(np.zeros((1, 3, 2, 2)), np.zeros((2, 2)), [3])
    """
    lattice = _lattice.of_spans(scores, transitions, lengths, start, end)
    segments, first = _viterbi.best_paths(lattice)
    bounds = zip(first.tolist(), lattice.lengths.tolist(), strict=True)
    return [segments[row, low:high] for row, (low, high) in enumerate(bounds)]


def k_best(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    k: int,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> list[list[tuple[Ints, float]]]:
    """Return for each row up to `k` of (segments, score), best first.

    `scores` is (B, N, K, C), `transitions` (C, C) and `lengths` (B,). `start` and `end`, (C,), score the outer labels.

        semi_markov.k_best(np.zeros((1, 3, 2, 2)), np.zeros((2, 2)), [3], k=2)
    """
    lattice = _lattice.of_spans(scores, transitions, lengths, start, end)
    return [_viterbi.k_best(lattice, row, k) for row in range(len(lattice.lengths))]
