"""The chain and semi-Markov layers against other libraries. Results must agree before anything is timed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import flash_semicrf
import torch
import torch_struct
import torchcrf
from flash_semicrf.semirings import LogSemiring
from torch import Tensor
from torch.testing import assert_close

from benchmarks.structures.measure import BATCH, WIDTHS, WORDS, Line, faster, milliseconds, with_gradients
from spansieve.nn import LinearChainCRF, SemiMarkovCRF, semi_markov_log_partition

LENGTHS = torch.full((BATCH,), WORDS)
agree = partial(assert_close, rtol=1e-3, atol=1e-3, check_dtype=False)


def ours(scores: Tensor, transitions: Tensor) -> Tensor:
    # The peers sum over an imaginary label before the first segment.
    return semi_markov_log_partition(scores, transitions, LENGTHS, start=transitions.logsumexp(0))


def plain_loop(scores: Tensor, transitions: Tensor) -> Tensor:
    """The same factored recurrence as ours, vectorised over batch, widths and labels."""
    entering, opened = transitions.logsumexp(0).expand(BATCH, -1), []
    for word, cells in enumerate(scores.unbind(1)):
        opened.append((entering[:, None] + cells).unbind(1))
        ending = torch.stack([opened[word - width][width] for width in range(min(WIDTHS, word + 1))]).logsumexp(0)
        entering = (ending[:, :, None] + transitions).logsumexp(1)
    return ending.logsumexp(1)


def edges(scores: Tensor, transitions: Tensor) -> Tensor:
    return scores[..., None] + transitions.T


def torch_struct_edges(scores: Tensor, transitions: Tensor) -> Tensor:
    """Its width axis starts at 0."""
    return edges(torch.nn.functional.pad(scores, (0, 0, 1, 0)), transitions)


def flash_scan(scores: Tensor, transitions: Tensor, *, vectorized: bool) -> Tensor:
    model = flash_semicrf.SemiMarkov(LogSemiring)
    potentials = edges(scores, transitions)
    log_z: Tensor = model.logpartition(potentials, LENGTHS + 1, use_linear_scan=True, use_vectorized=vectorized)[0]
    return log_z[0]


def flash_streaming(sums: Tensor, transitions: Tensor, by_width: Tensor) -> Any:
    return flash_semicrf.semi_crf_streaming_forward(sums, transitions, by_width, LENGTHS, WIDTHS, use_triton=False)


def semi_crf() -> Iterator[Line]:
    # Sums of word scores plus a score per width, since flash-semicrf's streaming path takes no other kind.
    sums, by_width, transitions = torch.randn(BATCH, WORDS + 1, 19), torch.randn(WIDTHS, 19), torch.randn(19, 19)
    ends = (torch.arange(WORDS)[:, None] + torch.arange(WIDTHS) + 1).clamp(max=WORDS)
    scores = sums[:, ends] - sums[:, :-1, None] + by_width
    mine, plain = with_gradients(ours, scores, transitions), with_gradients(plain_loop, scores, transitions)
    flash = {
        "scan": with_gradients(partial(flash_scan, vectorized=False), scores, transitions),
        "vectorised scan": with_gradients(partial(flash_scan, vectorized=True), scores, transitions),
        "streaming": with_gradients(flash_streaming, sums, transitions, by_width),
    }
    expected = mine()
    agree(plain(), expected)
    for run in flash.values():
        agree(run()[::2], expected[::2])  # log Z and the transitions' gradient
    our_time, plain_time, *flash_times = milliseconds(mine, plain, *flash.values())
    flash_time, path = min(zip(flash_times, flash, strict=True))
    work = "Semi-CRF log Z and gradient, 19 labels"
    yield faster(work, our_time, f"flash-semicrf ({path})", flash_time)
    yield faster(work, our_time, "plain PyTorch loop", plain_time)


def small_semi_crf() -> Iterator[Line]:
    scores, transitions = torch.randn(BATCH, WORDS, WIDTHS, 5), torch.randn(5, 5)
    mine = with_gradients(ours, scores, transitions)
    peer = with_gradients(lambda *parts: torch_struct.SemiMarkov().sum(torch_struct_edges(*parts)), scores, transitions)
    agree(peer(), mine())
    our_time, peer_time = milliseconds(mine, peer)
    yield faster("Semi-CRF log Z and gradient, 5 labels", our_time, "torch-struct", peer_time)

    layer = SemiMarkovCRF(5)
    layer.transitions.data, layer.start_transitions.data = transitions, transitions.amax(0)

    def argmax() -> Any:
        return torch_struct.SemiMarkov(torch_struct.MaxSemiring).marginals(torch_struct_edges(scores, transitions))

    paths = [row.nonzero().tolist() for row in argmax()]
    assert layer.decode(scores) == [
        [(start, start + width, label) for start, width, label, _ in path] for path in paths
    ]
    our_time, peer_time = milliseconds(partial(layer.decode, scores), argmax)
    yield faster("Semi-CRF Viterbi, 5 labels", our_time, "torch-struct", peer_time)


def chain() -> Iterator[Line]:
    for size in (9, 37):
        yield from _chain(size)


def _chain(size: int) -> Iterator[Line]:
    scores, tags = torch.randn(BATCH, WORDS, size, requires_grad=True), torch.randint(size, (BATCH, WORDS))
    layer, peer = LinearChainCRF(size), torchcrf.CRF(size, batch_first=True)
    layer.load_state_dict(peer.state_dict())

    def step(model: Any, loss: Tensor) -> tuple[Tensor, ...]:
        inputs = (scores, model.transitions, model.start_transitions, model.end_transitions)
        return loss, *torch.autograd.grad(loss, inputs)

    steps = (lambda: step(layer, layer(scores, tags).sum()), lambda: step(peer, -peer(scores, tags)))
    agree(steps[0](), steps[1]())
    our_time, peer_time = milliseconds(*steps)
    yield faster(f"Chain loss and gradient, {size} tags", our_time, "pytorch-crf", peer_time)

    with torch.inference_mode():
        assert layer.decode(scores) == peer.decode(scores)
        our_time, peer_time = milliseconds(partial(layer.decode, scores), partial(peer.decode, scores))
    yield faster(f"Chain decoding, {size} tags", our_time, "pytorch-crf", peer_time)
