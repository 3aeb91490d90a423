"""Differentiable wrappers. The kernels run on the CPU in float64, whatever the tensors' device and precision."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from spansieve.nn.tensors import Lengths, to_array, to_tensor, untraced
from spansieve.structures import _gold, _lattice, _sieve, _sums
from spansieve.structures._arrays import Floats, Ints


@untraced
def semi_markov_log_partition(
    scores: Tensor, transitions: Tensor, lengths: Lengths, *, start: Tensor | None = None, end: Tensor | None = None
) -> Tensor:
    """Return log Z, (B,), over the ways to cover each row with labelled segments. Its gradient is the marginals.

    In `scores`, [b, i, k, c] is span [i, i + k + 1) with label c. In `transitions`, [a, b] is label a followed by b.
    `start` and `end` score the first and last label. -inf forbids, and cells past `lengths` are ignored.

        semi_markov_log_partition(torch.zeros(1, 3, 2, 2), torch.zeros(2, 2), [3])
    """
    return _log_partition(_lattice.of_spans, lengths, None, scores, transitions, start, end)


@untraced
def chain_log_partition(
    scores: Tensor, transitions: Tensor, lengths: Lengths, *, start: Tensor | None = None, end: Tensor | None = None
) -> Tensor:
    """(B,): log Z over each row's tag sequences, from (B, N, T) scores."""
    return _log_partition(_lattice.of_words, lengths, None, scores, transitions, start, end)


def markov_loss(
    scores: Tensor, transitions: Tensor, lengths: Ints, gold: Ints, *, start: Tensor, end: Tensor
) -> Tensor:
    """(B,): log Z minus the score of a checked `gold_grid`, subtracted in float64 so that large scores cancel."""
    return _log_partition(_lattice.of_spans, lengths, gold, scores, transitions, start, end)


@untraced
def filtered_global_loss(
    filter_scores: Tensor, global_scores: Tensor, transitions: Tensor, lengths: Lengths, gold: Tensor
) -> Tensor:
    """(B,): log Z minus the gold path's score, on the graph of the gold spans and the candidates that overlap them.

    `gold` (B, N, K) holds the label of each gold span and 0 (or less) elsewhere. The filter gets no gradient.
    """
    return _global_loss(filter_scores.detach(), global_scores, transitions, lengths, gold)


def _finite_seeds(seeds: Tensor, results: Floats) -> Floats:
    """A row whose result is infinite stays so under any small change: it has no gradient."""
    return np.where(np.isinf(results), 0.0, to_array(seeds).astype(np.float64))


class _LogPartition(torch.autograd.Function):
    """log Z, less the score of a gold path if one is given."""

    @staticmethod
    def forward(
        ctx: Any, build: Callable[..., _lattice.Lattice], lengths: Lengths, gold: Ints | None, *inputs: Any
    ) -> Tensor:
        scores, transitions, start, end = (None if tensor is None else to_array(tensor) for tensor in inputs)
        ctx.lattice = build(scores, transitions, to_array(lengths).copy(), start, end)
        ctx.tape, ctx.gold = _sums.forward(ctx.lattice), gold
        ctx.results = ctx.tape.log_z if gold is None else _gold.losses(ctx.lattice, ctx.tape.log_z, gold)
        ctx.save_for_backward(*inputs)  # the lattice shares their memory, so torch must watch for changes in place
        return to_tensor(ctx.results.copy(), inputs[0])

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weights = ctx.saved_tensors, _finite_seeds(seeds, ctx.results)
        gradients = _sums.backward(ctx.lattice, ctx.tape, weights)
        if ctx.gold is not None:
            _gold.subtract_paths(*gradients, ctx.lattice.lengths, ctx.gold, weights)
        wanted = zip(gradients, inputs, ctx.needs_input_grad[3:], strict=True)
        return None, None, None, *(to_tensor(part.reshape(x.shape), x) if need else None for part, x, need in wanted)


class _GlobalLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, filters: Tensor, scores: Tensor, transitions: Tensor, lengths: Lengths, gold: Tensor
    ) -> Tensor:
        ctx.result = _sieve.global_loss(*map(to_array, (filters, scores, transitions, lengths, gold)))
        ctx.save_for_backward(scores, transitions)
        return to_tensor(ctx.result.losses.copy(), scores)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
        scores, transitions = ctx.saved_tensors
        losses, cells, cell_gradients, transition_gradients = ctx.result
        weights = _finite_seeds(seeds, losses)
        values = to_tensor(cell_gradients * weights[cells // max(scores.shape[1:].numel(), 1)], scores)
        dense = values.new_zeros(scores.numel()).index_copy_(0, torch.from_numpy(cells).to(scores.device), values)
        moves = to_tensor(np.einsum("b,bij->ij", weights, transition_gradients), transitions)
        return None, dense.view(scores.shape), moves, None, None


_log_partition: Callable[..., Tensor] = _LogPartition.apply
_global_loss: Callable[..., Tensor] = _GlobalLoss.apply
