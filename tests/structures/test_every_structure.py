"""What holds for every structure, on every kind of score, checked against enumeration."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.structures import enumeration
from tests.structures.cases import KINDS, STRUCTURES, random_batch, seeds

every_structure = pytest.mark.parametrize("structure", STRUCTURES.values(), ids=STRUCTURES)
every_kind = pytest.mark.parametrize("kind", KINDS)
dtypes = st.sampled_from([np.float32, np.float64])
quick = settings(max_examples=40)


def check_sums(structure, batch):
    log_z, marginals = structure.log_partition(batch), structure.marginals(batch)
    expected = np.zeros(batch.scores.shape)
    for row in range(len(batch.lengths)):
        paths = structure.scored_paths(batch, row)
        total = enumeration.log_sum(paths.values())
        assert_allclose(log_z[row], total, rtol=1e-13, atol=1e-10)
        for path, score in paths.items():
            for segment in path:
                expected[row][enumeration.cell(segment)] += np.exp(score - total)
    assert_allclose(marginals, expected, rtol=0, atol=1e-9 if batch.scores.dtype == np.float64 else 1e-6)


def check_best_paths(structure, batch):
    for row, found in enumerate(structure.best_paths(batch)):
        if paths := structure.scored_paths(batch, row):
            assert paths[found] == pytest.approx(max(paths.values()), abs=1e-9)
        else:
            assert found == ()


@every_structure
@every_kind
@quick
@given(seed=seeds, dtype=dtypes)
def test_log_partition_and_marginals(structure, kind, seed, dtype):
    check_sums(structure, random_batch(seed, kind, widths=structure.widths, dtype=dtype))


@every_structure
@every_kind
@quick
@given(seed=seeds, dtype=dtypes)
def test_best_path(structure, kind, seed, dtype):
    check_best_paths(structure, random_batch(seed, kind, widths=structure.widths, dtype=dtype))


@every_structure
@every_kind
@pytest.mark.parametrize("labels", [4, 7, 8, 9, 16, 19, 37])
def test_label_counts_around_the_width_of_a_vector(structure, kind, labels):
    batch = random_batch(labels, kind, widths=structure.widths or 2, lengths=[2, 1], labels=labels, dtype=np.float32)
    check_sums(structure, batch)
    check_best_paths(structure, batch)


@every_structure
@every_kind
@quick
@given(seed=seeds, k=st.sampled_from([0, 1, 2, 5, 1000]))
def test_k_best(structure, kind, seed, k):
    batch = random_batch(seed, kind, widths=structure.widths)
    for row, found in enumerate(structure.k_best(batch, k)):
        paths = structure.scored_paths(batch, row)
        scores = [score for _, score in found]
        assert len({path for path, _ in found}) == len(found) == min(k, len(paths))
        assert scores == sorted(scores, reverse=True)
        assert_allclose(scores, sorted(paths.values(), reverse=True)[:k], rtol=0, atol=1e-8)
        assert_allclose(scores, [paths[path] for path, _ in found], rtol=0, atol=1e-8)


@every_structure
def test_k_best_of_astronomically_many_ties(structure):
    batch = random_batch(0, widths=structure.widths or 3, lengths=[300], labels=3)
    batch = replace(batch, scores=np.zeros_like(batch.scores), transitions=np.zeros((3, 3)))
    [found] = structure.k_best(batch, 20)
    assert len({path for path, _ in found}) == 20
    assert len({score for _, score in found}) == 1


@every_structure
@every_kind
def test_a_row_does_not_depend_on_its_batch(structure, kind):
    batch = random_batch(1, kind, widths=structure.widths or 4, lengths=[9, 4, 1, 0, 30], labels=5)
    log_z, marginals, paths = structure.log_partition(batch), structure.marginals(batch), structure.best_paths(batch)
    for row, length in enumerate(batch.lengths):
        alone = batch.alone(row)
        assert structure.log_partition(alone)[0] == log_z[row]
        assert structure.best_paths(alone) == [paths[row]]
        assert_allclose(structure.marginals(alone)[0], marginals[row, :length], rtol=0, atol=1e-12)


@every_structure
@quick
@given(seed=seeds)
def test_nan_spoils_its_own_row_only(structure, seed):
    batch = random_batch(seed, widths=structure.widths, lengths=[4, 3], labels=3)
    clean, rng = structure.log_partition(batch), np.random.default_rng(seed)
    segments = sorted({segment for path in structure.all_paths(batch, 0) for segment in path})
    if not segments:
        return
    batch.scores[0][enumeration.cell(rng.choice(segments))] = np.nan
    assert_allclose(structure.log_partition(batch), [np.nan, clean[1]])
    assert np.isnan(structure.marginals(batch)[0]).any()
    assert structure.best_paths(batch)[0] in [(), *structure.all_paths(batch, 0)]
    assert structure.k_best(batch, 2)[1] == structure.k_best(batch.alone(1), 2)[0]


@every_structure
def test_no_rows(structure):
    batch = random_batch(0, widths=structure.widths, lengths=[3])
    batch = replace(batch, scores=batch.scores[:0], filter_scores=batch.scores[:0], lengths=batch.lengths[:0])
    assert structure.log_partition(batch).shape == (0,)
    assert structure.marginals(batch).shape == batch.scores.shape
    assert structure.best_paths(batch) == structure.k_best(batch, 2) == []
