"""Losses under partial labels, against the sum over every complete labelling that they allow."""

from itertools import product

import pytest
import torch

from spansieve.nn import FilteredSemiCRF, LinearChainCRF, SemiMarkovCRF


def drawn(layer, *shape):
    torch.manual_seed(0)
    for parameter in layer.double().parameters():
        torch.nn.init.normal_(parameter)
    return layer, torch.randn(1, *shape, dtype=torch.float64, requires_grad=True)


def assert_sums(loss, complete, layer, scores):
    expected = -torch.logsumexp(-torch.cat(complete), 0)
    torch.testing.assert_close(loss[0], expected)
    inputs = [scores, *layer.parameters()]
    torch.testing.assert_close(torch.autograd.grad(loss.sum(), inputs), torch.autograd.grad(expected, inputs))


@pytest.mark.parametrize("as_mask", [False, True])
def test_a_chain_sums_over_the_tags_that_are_left_open(as_mask):
    layer, scores = drawn(LinearChainCRF(3, ignore_index=-1), 5, 3)
    choices = [[0, 1, 2], [1], [0, 2] if as_mask else [0, 1, 2], [2], [0]]
    mask = torch.tensor([[[tag in own for tag in range(3)] for own in choices]])
    loss = layer.loss(scores, mask if as_mask else torch.tensor([[-1, 1, -1, 2, 77]]), [4])
    assert_sums(loss, [layer.loss(scores, torch.tensor([tags]), [4]) for tags in product(*choices)], layer, scores)


def cuts(start, end):
    if start == end:
        return [[]]
    firsts = [(start, start + width, label) for width in (1, 2) for label in (0, 1) if start + width <= end]
    return [[first, *rest] for first in firsts for rest in cuts(first[1], end)]


def test_a_stretch_may_be_cut_in_any_way():
    layer, scores = drawn(SemiMarkovCRF(2), 7, 2, 2)
    complete = [layer.loss(scores, [[(0, 2, 1), *rest]]) for rest in cuts(3, 6)]
    assert_sums(layer.loss(scores, [[(0, 2, 1), (3, 4, -100), (4, 6, -100)]]), complete, layer, scores)


def test_a_mask_allows_segments():
    layer, scores = drawn(SemiMarkovCRF(2), 3, 2, 2)
    mask = torch.ones(scores.shape, dtype=torch.bool)
    mask[0, 1, :, 1] = False
    complete = [layer.loss(scores, [path]) for path in cuts(0, 3) if not any(a == 1 == c for a, _, c in path)]
    assert_sums(layer.loss(scores, mask), complete, layer, scores)
    loss = layer.loss(scores, torch.zeros_like(mask))
    assert loss.item() == torch.inf and not torch.autograd.grad(loss, scores)[0].any()


def test_the_filter_learns_nothing_within_an_unknown_stretch():
    layer, scores = drawn(FilteredSemiCRF(3), 5, 2, 3)
    whole, partial = (layer.loss(scores, scores.detach(), [[(0, 2, 1), *more]]) for more in ([], [(2, 4, -100)]))
    inside = sum(-scores[0, start, width].log_softmax(-1)[0] for start, width in [(2, 0), (3, 0), (2, 1)])
    torch.testing.assert_close(whole[0] - partial[0], layer.null_weight * inside)


def test_a_label_cannot_be_the_ignore_index():
    with pytest.raises(ValueError, match="ignore_index"):
        LinearChainCRF(3, ignore_index=0)
