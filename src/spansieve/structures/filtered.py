"""The Filtered Semi-CRF: a distribution over the maximal non-overlapping sets of some candidate spans.

A path scores its candidates' scores plus `transitions[a, b]` for each label a followed by b. For one sentence, `spans`
is (S, 2) in any order, with exclusive ends, and a span may appear with several labels. A candidate that scores -inf
is forbidden, and counts as absent.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays, _graph, _paths, _sieve
from spansieve.structures._arrays import Flags, Floats, Ints
from spansieve.structures._search import best_solutions

__all__ = ["best_path", "k_best", "log_partition", "marginals"]  # the rest is not public

_END = -1  # the node after a path's last candidate


class Sieved(NamedTuple):
    """A batch's candidates. Those of row b are `offsets[b]:offsets[b + 1]`, in text order."""

    offsets: Ints  # (B + 1,)
    spans: Ints  # (S, 2)
    labels: Ints  # (S,)
    chosen: Flags  # (S,) on its row's best path


def best_path(spans: ArrayLike, labels: ArrayLike, scores: ArrayLike, transitions: ArrayLike) -> Ints:
    """Return the indices of the best path, in text order. There are none if no path is allowed.

    `spans` is (S, 2), `labels` and `scores` are (S,), and `transitions` is (C, C).

        filtered.best_path([(0, 2), (1, 3)], [1, 1], [0.9, 0.6], np.zeros((2, 2)))
    """
    order, offsets, places, tags, values, moves = _sentence(spans, labels, scores, transitions)
    return order[_paths.best_paths(_graph.link(offsets, places, values), tags, values, moves)]


def log_partition(spans: ArrayLike, labels: ArrayLike, scores: ArrayLike, transitions: ArrayLike) -> float:
    """Return the log of the summed exponentiated scores of all paths, or 0 without candidates.

    `spans` is (S, 2), `labels` and `scores` are (S,), and `transitions` is (C, C).

        filtered.log_partition([(0, 2), (1, 3)], [1, 1], [0.9, 0.6], np.zeros((2, 2)))
    """
    _, offsets, places, tags, values, moves = _sentence(spans, labels, scores, transitions)
    return float(_paths.sweep(_graph.link(offsets, places, values), tags, values, moves, best=False)[1][0])


def marginals(spans: ArrayLike, labels: ArrayLike, scores: ArrayLike, transitions: ArrayLike) -> Floats:
    """Return the probability that each candidate is on the path, (S,). One that overlaps nothing always is.

    `spans` is (S, 2), `labels` and `scores` are (S,), and `transitions` is (C, C).

        filtered.marginals([(0, 2), (1, 3)], [1, 1], [0.9, 0.6], np.zeros((2, 2)))
    """
    order, offsets, places, tags, values, moves = _sentence(spans, labels, scores, transitions)
    result = np.empty(len(order))
    result[order] = _paths.expectations(offsets, places, tags, values, moves)[1]
    return result


def k_best(
    spans: ArrayLike, labels: ArrayLike, scores: ArrayLike, transitions: ArrayLike, k: int
) -> list[tuple[Ints, float]]:
    """Return up to `k` paths as (indices in text order, score), best first.

    `spans` is (S, 2), `labels` and `scores` are (S,), and `transitions` is (C, C).

        filtered.k_best([(0, 2), (1, 3)], [1, 1], [0.9, 0.6], np.zeros((2, 2)), k=2)
    """
    order, offsets, places, tags, values, moves = _sentence(spans, labels, scores, transitions)
    graph = _graph.link(offsets, places, values)
    reached = _paths.sweep(graph, tags, values, moves, best=True)[0] + values

    def predecessors(node: int) -> Ints:
        low, high = graph.last[0] if node == _END else graph.windows[node]
        return graph.by_end[low:high]

    def options(node: int) -> Floats:
        others = predecessors(node)
        if not len(others):
            return np.zeros(1)
        return reached[others] if node == _END else reached[others] + moves[tags[others], tags[node]]

    def follow(node: int, option: int) -> tuple[int | None, tuple[int, ...]]:
        others = predecessors(node)
        return (int(others[option]), (int(others[option]),)) if len(others) else (None, ())

    return [(order[path], score) for path, score in best_solutions(_END, options, follow, k)]


def sieve(filter_scores: ArrayLike, lengths: ArrayLike) -> tuple[Ints, Ints, Ints]:
    """Offsets, spans and labels, as in `Sieved`, of the spans whose best label is not null (0). Null wins ties."""
    scores = _arrays.dense_scores("filter_scores", filter_scores)
    return _sieve.candidates(scores, _arrays.row_lengths(lengths, scores))


def decode_batch(
    filter_scores: ArrayLike, global_scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike
) -> Sieved:
    """Sieve a batch of (B, N, K, C) scores and find each row's best path."""
    filters, scores, moves, sizes = _sieve.checked(filter_scores, global_scores, transitions, lengths)
    offsets, spans, labels = _sieve.candidates(filters, sizes)
    _, values = _sieve.gather(scores, offsets, spans, labels)
    return Sieved(offsets, spans, labels, _paths.best_paths(_graph.link(offsets, spans, values), labels, values, moves))


def marginals_batch(sieved: Sieved, global_scores: ArrayLike, transitions: ArrayLike) -> Floats:
    """(S,): the marginals of the candidates that `decode_batch` found."""
    scores = _arrays.dense_scores("global_scores", global_scores)
    _arrays.check_shape("global_scores", scores.shape, (len(sieved.offsets) - 1, *scores.shape[1:]))
    moves = _arrays.floats("transitions", transitions, scores.shape[3:] * 2)
    _, values = _sieve.gather(scores, *sieved[:3])
    return _paths.expectations(*sieved[:3], values, moves)[1]


def decode_candidates(
    offsets: Ints, spans: Ints, labels: Ints, scores: ArrayLike, transitions: ArrayLike
) -> tuple[Flags, Floats]:
    """For what `sieve` found, with a score for each: which are on their row's best path, and their marginals."""
    moves = _arrays.floats("transitions", transitions, np.shape(transitions)[:1] * 2)
    spans, labels = _arrays.span_list(spans), _arrays.integers("labels", labels, spans.shape[:1])
    _arrays.check_range("labels", labels, len(moves) - 1)
    _arrays.check_range("offsets", offsets, len(labels))
    values = _arrays.floats("scores", scores, labels.shape)
    chosen = _paths.best_paths(_graph.link(offsets, spans, values), labels, values, moves)
    return chosen, _paths.expectations(offsets, spans, labels, values, moves)[1]


def _sentence(
    spans: ArrayLike, labels: ArrayLike, scores: ArrayLike, transitions: ArrayLike
) -> tuple[Ints, Ints, Ints, Ints, Floats, Floats]:
    """The text order, then the arguments in that order as a batch of one row."""
    order, places = _graph.text_order(_arrays.span_list(spans))
    moves = _arrays.floats("transitions", transitions, (np.shape(transitions) or (1,))[:1] * 2)
    tags = _arrays.integers("labels", labels, order.shape)
    _arrays.check_range("labels", tags, len(moves) - 1)
    values = _arrays.floats("scores", scores, order.shape)
    return order, np.array([0, len(order)]), places, tags[order], values[order], moves
