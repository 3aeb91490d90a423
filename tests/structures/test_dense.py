"""What is particular to one of the batched structures, and inputs too long to enumerate."""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose

from spansieve.structures import chain, filtered, semi_markov
from tests.structures import enumeration
from tests.structures.cases import KINDS, STRUCTURES, as_path, random_batch, seeds

every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
@settings(max_examples=25)
@given(seed=seeds)
def test_sieve_keeps_the_spans_whose_best_label_is_not_null(kind, seed):
    batch = random_batch(seed, kind, labels=1 + seed % 20, dtype=np.float32)
    offsets, spans, labels = filtered.sieve(batch.filter_scores, batch.lengths)
    rows = np.split(np.column_stack((spans, labels)), offsets[1:-1])
    expected = map(enumeration.candidates, batch.filter_scores, batch.lengths)
    assert [list(as_path(row)) for row in rows] == list(expected)


@every_kind
@settings(max_examples=25)
@given(seed=seeds)
def test_chain_messages(kind, seed):
    batch, structure = random_batch(seed, kind, widths=1), STRUCTURES["chain"]
    log_alpha, log_beta, log_z = structure.call("messages", batch)
    alpha, beta = np.full((2, *log_alpha.shape), -np.inf)
    nothing = np.zeros_like(batch.end)
    for row, length in enumerate(batch.lengths):
        for word in range(length):
            for path in enumeration.segmentations(word + 1, 1, len(nothing)):
                score = enumeration.path_score(path, batch.scores[row], batch.transitions, batch.start, nothing)
                alpha[row, word, path[-1][2]] = np.logaddexp(alpha[row, word, path[-1][2]], score)
            rest = batch.scores[row, word:].copy()
            rest[0] = 0
            for path in enumeration.segmentations(length - word, 1, len(nothing)):
                score = enumeration.path_score(path, rest, batch.transitions, nothing, batch.end)
                beta[row, word, path[0][2]] = np.logaddexp(beta[row, word, path[0][2]], score)
    assert_allclose([log_alpha, log_beta], [alpha, beta], rtol=0, atol=1e-9)
    assert_allclose(log_z, structure.log_partition(batch))


@pytest.mark.parametrize("kind", ["plain", "large", "cliffs"])
def test_a_long_row_against_a_plain_recurrence(kind):
    length, widths = 3000, 6
    batch, structure = random_batch(0, kind, widths=widths, lengths=[length], labels=19), STRUCTURES["semi-markov"]
    entering = [batch.start]
    for word in range(length):
        terms = [entering[word - k] + batch.scores[0, word - k, k] for k in range(min(widths, word + 1))]
        ending = np.logaddexp.reduce(terms)
        entering.append(np.logaddexp.reduce(ending[:, None] + batch.transitions))
    assert_allclose(structure.log_partition(batch), [np.logaddexp.reduce(ending + batch.end)], rtol=1e-13)
    spans = structure.marginals(batch)[0, :length].sum(axis=2)
    covering = sum(np.convolve(spans[:, k], np.ones(k + 1))[:length] for k in range(widths))
    assert_allclose(covering, 1, rtol=1e-6)


def test_two_close_paths_at_every_depth_where_a_probability_could_underflow():
    """One path starts badly and the other takes a bad transition, so both are tiny beside what each step allows."""
    for depth in range(0, 800, 3):
        arguments = [[[0, -depth - 2], [-np.inf, 0]]], [[0, -depth], [0, 0]], [2]
        assert_allclose(chain.log_partition(*arguments), [np.logaddexp(0, -2) - depth], rtol=1e-14)
        assert_allclose(chain.marginals(*arguments)[0, 0], 1 / (1 + np.exp([-2, 2])), rtol=1e-12)


def test_a_filter_that_keeps_every_span_is_a_semi_markov_model():
    """Then the maximal sets are the segmentations, and each span has just one label."""
    batch = random_batch(0, widths=7, lengths=[200, 31], labels=11)
    batch.filter_scores[..., 0] = -np.inf
    scores = np.where(batch.filter_scores.argmax(axis=3)[..., None] == np.arange(11), batch.scores, -np.inf)
    arguments, structure = (scores, batch.transitions, batch.lengths), STRUCTURES["filtered-batch"]
    assert_allclose(structure.log_partition(batch), semi_markov.log_partition(*arguments), rtol=1e-13)
    assert_allclose(structure.marginals(batch), semi_markov.marginals(*arguments), rtol=0, atol=1e-10)
    assert structure.best_paths(batch) == [as_path(path) for path in semi_markov.best_path(*arguments)]


def test_any_layout_and_number_type():
    rng = np.random.default_rng(0)
    scores, transitions = rng.integers(-9, 9, (3, 4, 2)).T, rng.integers(-9, 9, (6, 3))[::2]
    found = chain.log_partition(scores, transitions.T, np.array([4, 2], np.uint8))
    assert found.tolist() == chain.log_partition(scores.tolist(), transitions.T.tolist(), [4, 2]).tolist()
