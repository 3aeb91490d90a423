"""The three public modules, each held to the same behaviour."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch.testing import assert_close

from spansieve.nn import FilteredSemiCRF, LinearChainCRF, SemiMarkovCRF
from tests.layers.gold import dense_gold, random_entities
from tests.structures import enumeration
from tests.structures.cases import STRUCTURES, random_batch, seeds


class SemiMarkovCase:
    """A module with a batch's transitions, its inputs, and gold in the form that it takes."""

    module, structure = SemiMarkovCRF, STRUCTURES["semi-markov"]

    def __init__(self, seed=0, kind="plain", lengths=(4, 0, 3), labels=3):
        self.batch = batch = random_batch(seed, kind, widths=self.structure.widths or 3, lengths=lengths, labels=labels)
        self.layer = self.module(labels).double()
        values = {"transitions": batch.transitions, "start_transitions": batch.start, "end_transitions": batch.end}
        self.layer.load_state_dict({name: torch.tensor(values[name]) for name in self.layer.state_dict()})
        self.scores, self.lengths = [torch.tensor(batch.scores)], torch.tensor(batch.lengths)
        self.gold = self.entities = random_entities(batch)

    def path(self, found):
        return tuple(found)

    def gold_path(self, row):
        covered = {word for start, end, _ in self.entities[row] for word in range(start, end)}
        nulls = [(word, word + 1, 0) for word in range(self.lengths[row]) if word not in covered]
        return tuple(sorted(self.entities[row] + nulls))

    def expected_loss(self, row):
        paths = self.structure.scored_paths(self.batch, row)
        return enumeration.log_sum(paths.values()) - paths[self.gold_path(row)]

    def loss(self):
        return self.layer(*self.scores, self.gold, self.lengths)

    def decode(self):
        return [self.path(found) for found in self.layer.decode(*self.scores, self.lengths)]


class ChainCase(SemiMarkovCase):
    module, structure = LinearChainCRF, STRUCTURES["chain"]

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.scores = [self.scores[0][:, :, 0]]
        self.gold = dense_gold(self.entities, self.batch)[:, :, 0].masked_fill(self.scores[0][..., 0].isnan(), -100)

    def path(self, found):
        return tuple((word, word + 1, tag) for word, tag in enumerate(found))


class FilteredCase(SemiMarkovCase):
    module, structure = FilteredSemiCRF, STRUCTURES["filtered"]

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.scores.insert(0, torch.tensor(self.batch.filter_scores))

    def gold_path(self, row):
        return tuple(self.entities[row])

    def expected_loss(self, row):
        filter_scores, gold = self.batch.filter_scores[row], dense_gold(self.entities, self.batch)[row]
        nodes = enumeration.training_nodes(filter_scores, self.lengths[row].item(), self.entities[row])
        paths = enumeration.paths_through(nodes, self.batch.scores[row])
        scores = {path: self.structure.score(path, self.batch, row) for path in paths}
        loss = enumeration.log_sum(scores.values()) - scores[self.gold_path(row)]
        for start, width in np.argwhere(~np.isnan(filter_scores[..., 0])):
            logits, label = filter_scores[start, width], gold[start, width]
            loss += (enumeration.log_sum(logits) - logits[label]) * (1 if label else 0.4)
        return loss


every_case = pytest.mark.parametrize("make", [ChainCase, SemiMarkovCase, FilteredCase])
span_cases = pytest.mark.parametrize("make", [SemiMarkovCase, FilteredCase])


@every_case
@pytest.mark.parametrize("kind", ["plain", "large"])
@settings(max_examples=15)
@given(seed=seeds)
def test_loss_matches_enumeration(make, kind, seed):
    case = make(seed, kind, lengths=[seed % 5, 3])
    assert case.loss().tolist() == pytest.approx([case.expected_loss(row) for row in range(2)], abs=1e-8)


@every_case
def test_loss_gradients_match_finite_differences(make):
    case = make()
    names, parameters = zip(*case.layer.named_parameters(), strict=True)

    def loss(*inputs):
        state = dict(zip(names, inputs, strict=False))
        return torch.func.functional_call(case.layer, state, (*inputs[len(names) :], case.gold, case.lengths))

    assert torch.autograd.gradcheck(loss, [*parameters, *(scores.requires_grad_() for scores in case.scores)])


@every_case
@pytest.mark.parametrize("kind", ["plain", "forbidden"])
@pytest.mark.parametrize("lengths", [(4, 0, 3), (0,), (0, 0)])
def test_inference_gives_what_the_structure_does(make, kind, lengths):
    case = make(1, kind, lengths)
    with torch.inference_mode(), torch.autocast("cpu"):
        paths, marginals = case.decode(), case.layer.marginals(*case.scores, case.lengths)
        readings = case.layer.k_best(*case.scores, case.lengths, k=4)
        assert not case.loss().isnan().any()
    assert paths == case.structure.best_paths(case.batch)
    assert_close(marginals, torch.tensor(case.structure.marginals(case.batch)).view(case.scores[0].shape))
    assert [[(case.path(path), score) for path, score in row] for row in readings] == case.structure.k_best(
        case.batch, 4
    )


@every_case
def test_overfits_and_survives_a_copy(make):
    case = make(lengths=(7, 0, 5))
    case.scores = [scores.nan_to_num().float().requires_grad_() for scores in case.scores]
    optimizer = torch.optim.Adam([*case.scores, *case.layer.float().parameters()], lr=0.3)
    for _ in range(50):
        optimizer.zero_grad()
        case.loss().sum().backward()
        optimizer.step()
    case.layer = copy.deepcopy(case.layer)
    assert case.decode() == [case.gold_path(row) for row in range(3)]


@every_case
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_module_in_half_precision(make, dtype):
    case = make()
    case.layer.to(dtype)
    case.scores = [(scores.sign() * 60_000).to(dtype).requires_grad_() for scores in case.scores]
    loss = case.loss()
    loss.sum().backward()
    assert loss.dtype == case.layer.marginals(*case.scores, case.lengths).dtype == torch.float32
    assert all(x.isfinite().all() for x in (loss, *(x.grad for x in (*case.scores, *case.layer.parameters()))))


@every_case
@pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs an accelerator")
def test_tensors_on_an_accelerator(make):
    results = []
    for device in ("cpu", torch.accelerator.current_accelerator()):
        case = make()
        case.layer.float().to(device)
        case.scores = [scores.float().to(device).requires_grad_() for scores in case.scores]
        case.lengths = case.lengths.to(device)
        outputs = [case.loss(), case.layer.marginals(*case.scores, case.lengths)]
        outputs += torch.autograd.grad(outputs[0].sum(), [*case.scores, *case.layer.parameters()])
        assert {output.device for output in outputs} == {case.lengths.device}
        results.append((outputs, case.decode()))
    assert_close(*results, check_device=False)


@every_case
def test_inside_torch_compile(make):
    case = make()
    case.scores = [scores.requires_grad_() for scores in case.scores]

    def run():
        return case.loss() * 2, case.layer.decode(*case.scores, case.lengths)

    (loss, paths), (expected, expected_paths) = torch.compile(run, backend="eager")(), run()
    assert paths == expected_paths
    assert_close(torch.autograd.grad(loss.sum(), case.scores), torch.autograd.grad(expected.sum(), case.scores))


@every_case
def test_lengths_default_to_full_rows(make):
    case = make(lengths=(4, 4))
    full = [scores[:, :4] for scores in case.scores]
    assert [case.path(found) for found in case.layer.decode(*full)] == case.decode()


@pytest.mark.parametrize("make", [ChainCase, SemiMarkovCase])
def test_large_float32_scores_cancel_in_the_loss(make):
    case = make(lengths=(60,))
    case.scores = [(case.scores[0] + 1e4).float().double()]
    case.layer.float()
    expected = case.loss()
    case.scores = [case.scores[0].float()]
    assert_close(case.loss(), expected.float(), rtol=1e-6, atol=0)


@pytest.mark.parametrize("make", [ChainCase, SemiMarkovCase])
def test_constraints_hold_under_weight_decay(make):
    case, allowed = make(), torch.tensor([[True, True, False], [False, True, True], [True, False, False]])
    case.layer = case.module(3, allowed_transitions=allowed, allowed_start=allowed[0], allowed_end=allowed[2]).double()
    penalty = np.where(allowed, 0, -np.inf)
    batch = replace(case.batch, transitions=penalty, start=penalty[0], end=penalty[2])
    assert case.decode() == case.structure.best_paths(batch)
    forbidden = [case.gold_path(row) not in case.structure.scored_paths(batch, row) for row in range(3)]
    assert any(forbidden)
    assert (case.loss() == math.inf).tolist() == forbidden
    case.loss().sum().backward()
    torch.optim.SGD(case.layer.parameters(), lr=0.1, weight_decay=0.1).step()
    assert all(parameter.isfinite().all() for parameter in case.layer.parameters())


def test_a_span_with_every_label_forbidden_costs_the_filter_nothing():
    scores = torch.tensor([[[[0.0, 0.0]], [[-math.inf, -math.inf]]]], requires_grad=True)
    loss = FilteredSemiCRF(2, null_weight=0.5)(scores, scores, [[]])
    loss.backward()
    assert loss.item() == pytest.approx(0.5 * math.log(2))
    assert scores.grad.flatten().tolist() == [-0.25, 0.25, 0, 0]


@every_case
def test_errors_name_expected_and_received(make):
    case = make()
    with pytest.raises(ValueError, match=r"expected shape \(batch, words, .*3\), received \(3, .*, 2\)"):
        case.layer.decode(*(scores[..., :2] for scores in case.scores))
    with pytest.raises(ValueError, match=r"lengths: expected shape \(3,\), received \(2,\)"):
        case.layer.decode(*case.scores, [1, 2])
    with pytest.raises(ValueError, match=r"lengths: expected values from 0 to \d, received 1 to 9"):
        case.layer.decode(*case.scores, [1, 2, 9])
    with pytest.raises(ValueError, match=r"expected shape \(3,.*received \(2,"):
        case.layer.loss(*case.scores, case.gold[:2], case.lengths)
    with pytest.raises(ValueError, match="num_labels"):
        case.module(0)


@span_cases
@pytest.mark.parametrize(
    "spans", [[(0, 2, 1), (1, 3, 1)], [(0, 4, 1)], [(3, 5, 1)], [(1, 1, 1)], [(0, 1, 3)], [(-1, 1, 1)]]
)
def test_bad_gold_spans_are_named(make, spans):
    case = make()
    case.gold = [spans, [], []]
    with pytest.raises(ValueError, match="in row 0") as caught:
        case.loss()
    assert str(spans[-1]) in str(caught.value)


def test_bad_tags_are_named():
    with pytest.raises(ValueError, match="tags: expected values from 0 to 2, received -7 to 1"):
        LinearChainCRF(3)(torch.zeros(1, 2, 3), torch.tensor([[1, -7]]))
