"""The algorithms that take a plain list of spans: selection, nested sets and the filtered graph."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from spansieve.structures import filtered, nested, select
from tests.structures import enumeration
from tests.structures.cases import KINDS, seeds

every_kind = pytest.mark.parametrize("kind", ["plain", "ties", "large", "forbidden"])


def random_spans(seed, kind, most=14, distinct=False):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, rng.integers(1, 16), rng.integers(0, most + 1))
    spans = np.column_stack((starts, starts + rng.integers(1, 7, len(starts))))
    if distinct:
        spans = rng.permutation(np.unique(spans, axis=0))
    return spans * rng.choice([1, 10**12]) - rng.choice([0, 5]), KINDS[kind](rng, len(spans))


def maximal_sets(spans, weights):
    return enumeration.maximal_sets(spans.tolist(), np.flatnonzero(weights > -np.inf).tolist())


@every_kind
@pytest.mark.parametrize(("method", "measure"), [("sum", np.sum), ("mean", np.mean)])
@given(seed=seeds)
def test_sum_and_mean_pick_the_best_maximal_set(kind, method, measure, seed):
    spans, weights = random_spans(seed, kind)
    found, sets = select(spans, weights, method), maximal_sets(spans, weights)
    assert tuple(found) in sets
    if len(found):
        assert measure(weights[found]) == pytest.approx(max(measure(weights[list(other)]) for other in sets))


@every_kind
@given(seed=seeds)
def test_greedy_takes_the_heaviest_that_fits(kind, seed):
    spans, weights = random_spans(seed, kind)
    expected = []
    for index in sorted(range(len(spans)), key=lambda index: (-weights[index], *spans[index])):
        if weights[index] > -np.inf and not any(enumeration.overlap(spans[index], spans[old]) for old in expected):
            expected.append(index)
    assert select(spans, weights, "greedy").tolist() == sorted(expected, key=lambda index: spans[index, 0])


@pytest.mark.parametrize("method", ["greedy", "sum", "mean"])
def test_select_takes_lists_and_skips_nan(method):
    assert select([], [], method).tolist() == []
    assert select([(4, 5), (0, 2), (1, 3)], [0.5, float("nan"), 0.1], method).tolist() == [2, 0]


@every_kind
@given(seed=seeds)
def test_filtered_with_repeated_and_distant_spans(kind, seed):
    spans, scores = random_spans(seed, kind)
    rng = np.random.default_rng(seed)
    labels, transitions = rng.integers(0, 3, len(spans)), rng.normal(size=(3, 3))
    paths = {
        path: scores[list(path)].sum() + sum(transitions[labels[a], labels[b]] for a, b in pairwise(path))
        for path in maximal_sets(spans, scores)
    }
    log_z, arguments = enumeration.log_sum(paths.values()), (spans, labels, scores, transitions)
    marginals = [sum(np.exp(paths[path] - log_z) for path in paths if index in path) for index in range(len(spans))]
    assert filtered.log_partition(*arguments) == pytest.approx(log_z, abs=1e-9)
    assert_allclose(filtered.marginals(*arguments), marginals, rtol=0, atol=1e-9)
    assert paths[tuple(filtered.best_path(*arguments))] == pytest.approx(max(paths.values()), abs=1e-9)
    assert {tuple(path): score for path, score in filtered.k_best(*arguments, 10_000)} == pytest.approx(paths)


def test_filtered_does_not_visit_every_edge():
    count = 200_000  # a staircase with some 5,000,000,000 edges
    spans = np.arange(count)[:, None] + [0, count // 4]
    scores = np.zeros(count)
    scores[:: count // 4] = 1
    found = filtered.best_path(spans, np.arange(count) % 3, scores, np.zeros((3, 3)))
    assert_array_equal(found, np.flatnonzero(scores))


@every_kind
@given(seed=seeds)
def test_nested_sets(kind, seed):
    spans, weights = random_spans(seed, kind, most=9, distinct=True)
    totals = {found: weights[list(found)].sum() for found in enumeration.non_crossing_sets(spans.tolist())}
    totals = {found: total for found, total in totals.items() if total > -np.inf}
    assert totals[tuple(nested.best_set(spans, weights))] == pytest.approx(max(totals.values()))
    readings = nested.k_best(spans, weights, 1000)
    assert len(readings) == len(totals)
    assert {tuple(found): total for found, total in readings} == pytest.approx(totals, abs=1e-8)
    best = [total for _, total in nested.k_best(spans, weights, 3)]
    assert best == pytest.approx(sorted(totals.values(), reverse=True)[:3], abs=1e-8)


def test_nested_on_one_overlap_cluster_of_100_000_words():
    spans = np.arange(100_000)[:, None] + [0, 2]
    assert_array_equal(nested.best_set(spans, 1.0 + (spans[:, 0] % 2)), np.arange(1, 100_000, 2))


def test_nested_when_every_span_is_a_candidate():
    spans = [(start, end) for start in range(150) for end in range(start + 1, min(start + 20, 150) + 1)]
    # A binary tree over w words has 2w - 1 spans, and 150 words need 8 trees of at most 20.
    assert len(nested.best_set(spans, np.ones(len(spans)))) == 2 * 150 - 8
    assert [total for _, total in nested.k_best(spans, np.ones(len(spans)), 5)] == [2 * 150 - 8] * 5
