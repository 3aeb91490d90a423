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
    """(B,): 0 for an empty row, and -inf for one with no allowed path."""
    return _sums.forward(_lattice.of_spans(scores, transitions, lengths, start, end)).log_z


def marginals(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> ScoreArray:
    """(B, N, K, C): the probability of each labelled segment."""
    return _sums.marginals(_lattice.of_spans(scores, transitions, lengths, start, end))


def best_path(
    scores: ArrayLike,
    transitions: ArrayLike,
    lengths: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
) -> list[Ints]:
    """Per row, (M, 3) segments as start, end and label. Empty for a row with no allowed path."""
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
    """Per row, up to k of (segments, score), best first."""
    lattice = _lattice.of_spans(scores, transitions, lengths, start, end)
    return [_viterbi.k_best(lattice, row, k) for row in range(len(lattice.lengths))]
