"""The linear-chain and the semi-Markov CRF as torch modules."""

from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from spansieve.nn.functional import markov_loss, semi_markov_log_partition
from spansieve.nn.tensors import (
    IGNORE_INDEX,
    Lengths,
    Segment,
    SegmentRows,
    checked_ignore_index,
    checked_lengths,
    gold_grid,
    is_mask,
    result_type,
    to_array,
    to_spans,
    to_tensor,
    untraced,
)
from spansieve.structures import chain, semi_markov
from spansieve.structures._arrays import SPAN_AXES, WORD_AXES, Ints, check_range, check_shape, integers


class MarkovLayer(nn.Module):
    """What both layers share: learned transitions, fixed constraints and the loss."""

    def __init__(
        self,
        num_labels: int,
        *,
        allowed_transitions: Tensor | None = None,
        allowed_start: Tensor | None = None,
        allowed_end: Tensor | None = None,
        ignore_index: int = IGNORE_INDEX,
    ) -> None:
        """`num_labels` is C. In gold, the label `ignore_index` says that nothing is known there.

        The boolean masks `allowed_transitions`, (C, C), `allowed_start` and `allowed_end` forbid what they mark False.
        """
        super().__init__()
        if num_labels < 1:
            raise ValueError(f"num_labels: expected 1 or more, received {num_labels}")
        self.num_labels, self.ignore_index = num_labels, checked_ignore_index(ignore_index, num_labels)
        self.transitions = nn.Parameter(torch.zeros(num_labels, num_labels))
        self.start_transitions = nn.Parameter(torch.zeros(num_labels))
        self.end_transitions = nn.Parameter(torch.zeros(num_labels))
        # Masks stay apart from the parameters, because weight decay can turn -inf into NaN.
        self._allowed_transitions: Tensor | None
        self._allowed_start: Tensor | None
        self._allowed_end: Tensor | None
        for name, mask, shape in (
            ("allowed_transitions", allowed_transitions, (num_labels, num_labels)),
            ("allowed_start", allowed_start, (num_labels,)),
            ("allowed_end", allowed_end, (num_labels,)),
        ):
            if mask is not None:
                mask = torch.as_tensor(mask, dtype=torch.bool).clone()
                check_shape(name, mask.shape, shape)
            self.register_buffer(f"_{name}", mask, persistent=False)

    def extra_repr(self) -> str:
        return f"num_labels={self.num_labels}"

    def _constrained(self) -> list[Tensor]:
        pairs = (
            (self.transitions, self._allowed_transitions),
            (self.start_transitions, self._allowed_start),
            (self.end_transitions, self._allowed_end),
        )
        return [scores if allowed is None else scores.where(allowed, -torch.inf) for scores, allowed in pairs]

    def _arguments(self, scores: Tensor, lengths: Ints) -> dict[str, Any]:
        """The keyword arguments of every function in `structures.chain` and `structures.semi_markov`."""
        transitions, start, end = map(to_array, self._constrained())
        return {"scores": to_array(scores), "transitions": transitions, "lengths": lengths, "start": start, "end": end}

    def _loss(self, scores: Tensor, gold: Ints, lengths: Ints) -> Tensor:
        """`scores` is (B, N, K, C); `gold` (B, N, K) has the label of each gold segment and -1 elsewhere."""
        transitions, start, end = self._constrained()
        return markov_loss(scores, transitions, lengths, gold, start=start, end=end)

    def _partial_loss(self, scores: Tensor, allowed: Tensor, lengths: Ints) -> Tensor:
        """The negative log of the probability of all paths through `allowed`, which is (B, N, K, C) like `scores`."""
        # In float64, so that large scores cancel. Not every device has that.
        wide, transitions, start, end = (each.cpu().double() for each in (scores, *self._constrained()))
        every, some = (
            semi_markov_log_partition(each, transitions, lengths, start=start, end=end)
            for each in (wide, wide.where(allowed.cpu(), -torch.inf))
        )
        losses = (every - some).where(~some.isneginf(), torch.inf)
        return losses.to(result_type(scores)).to(scores.device)


class LinearChainCRF(MarkovLayer):
    """A distribution over tag sequences, from (B, N, T) scores. Without `lengths`, every row is N words long.

    LinearChainCRF(3).loss(torch.zeros(1, 2, 3), torch.tensor([[1, 0]]))
    """

    def forward(self, scores: Tensor, tags: Tensor, lengths: Lengths | None = None) -> Tensor:
        """The same as `loss`."""
        return self.loss(scores, tags, lengths)

    @untraced
    def loss(self, scores: Tensor, tags: Tensor, lengths: Lengths | None = None) -> Tensor:
        """(B,): the negative log-likelihood of the (B, N) `tags`, which may hold anything past a row's length.

        A word whose tag is `ignore_index` may have any. For other partial labels, `tags` is a boolean (B, N, T) mask.
        """
        sizes = self._lengths(scores, lengths)
        if is_mask(tags) and tags.ndim == scores.ndim:
            check_shape("tags", tags.shape, scores.shape)
            return self._partial_loss(scores.unsqueeze(2), tags.unsqueeze(2), sizes)
        live = np.arange(scores.shape[1]) < sizes[:, None]
        gold = np.where(live, integers("tags", to_array(tags), live.shape), 0)[:, :, None]
        is_unknown = gold == self.ignore_index
        check_range("tags", np.where(is_unknown, 0, gold), self.num_labels - 1)
        if not is_unknown.any():
            return self._loss(scores.unsqueeze(2), gold, sizes)
        allowed = is_unknown | (gold == np.arange(self.num_labels))
        return self._partial_loss(scores.unsqueeze(2), torch.from_numpy(allowed).unsqueeze(2), sizes)

    @untraced
    def decode(self, scores: Tensor, lengths: Lengths | None = None) -> list[list[int]]:
        """Each row's best tags. Empty for a row with no allowed sequence."""
        tags = chain.best_path(**self._arguments(scores, self._lengths(scores, lengths)))
        return [row[:count] for row, count in zip(tags.tolist(), (tags >= 0).sum(axis=1).tolist(), strict=True)]

    @untraced
    def marginals(self, scores: Tensor, lengths: Lengths | None = None) -> Tensor:
        """(B, N, T): the probability of each tag at each word. Not differentiable."""
        return to_tensor(chain.marginals(**self._arguments(scores, self._lengths(scores, lengths))), scores)

    @untraced
    def k_best(self, scores: Tensor, lengths: Lengths | None = None, *, k: int) -> list[list[tuple[list[int], float]]]:
        """Per row, up to k of (tags, score), best first."""
        rows = chain.k_best(k=k, **self._arguments(scores, self._lengths(scores, lengths)))
        return [[(tags[tags >= 0].tolist(), score) for tags, score in paths] for paths in rows]

    def _lengths(self, scores: Tensor, lengths: Lengths | None) -> Ints:
        return checked_lengths(scores, WORD_AXES, self.num_labels, lengths)


class SemiMarkovCRF(MarkovLayer):
    """A distribution over segmentations. `scores[b, i, k, c]` scores span [i, i + k + 1) with label c.

    A segment is (start, exclusive end, label). Without `lengths`, every row is N words long.

        SemiMarkovCRF(3).loss(torch.zeros(1, 4, 2, 3), [[(0, 2, 1)]])
    """

    def forward(self, scores: Tensor, segments: SegmentRows | Tensor, lengths: Lengths | None = None) -> Tensor:
        """The same as `loss`."""
        return self.loss(scores, segments, lengths)

    @untraced
    def loss(self, scores: Tensor, segments: SegmentRows | Tensor, lengths: Lengths | None = None) -> Tensor:
        """(B,): the negative log-likelihood of each row's segments. A word outside them is a segment with label 0.

        A stretch whose label is `ignore_index` may be cut and labelled in any way. For other partial labels,
        `segments` is a boolean mask, shaped like the scores, of the segments that are allowed.
        """
        sizes = self._lengths(scores, lengths)
        if is_mask(segments):
            check_shape("segments", segments.shape, scores.shape)
            return self._partial_loss(scores, segments, sizes)
        gold, is_unknown = gold_grid("segments", cast(SegmentRows, segments), scores, sizes, self.ignore_index)
        if not is_unknown.any():
            return self._loss(scores, gold, sizes)
        # No path can step over a given segment's first word, so the nulls within it are never reached.
        gold[(gold < 0).all(axis=2), 0] = 0
        allowed = is_unknown[..., None] | (gold[..., None] == np.arange(self.num_labels))
        return self._partial_loss(scores, torch.from_numpy(allowed), sizes)

    @untraced
    def decode(self, scores: Tensor, lengths: Lengths | None = None) -> list[list[Segment]]:
        """Each row's best segments, those with label 0 included. Empty for a row with no allowed segmentation."""
        paths = semi_markov.best_path(**self._arguments(scores, self._lengths(scores, lengths)))
        return [to_spans(path) for path in paths]

    @untraced
    def marginals(self, scores: Tensor, lengths: Lengths | None = None) -> Tensor:
        """(B, N, K, C): the probability of each labelled segment. Not differentiable."""
        return to_tensor(semi_markov.marginals(**self._arguments(scores, self._lengths(scores, lengths))), scores)

    @untraced
    def k_best(
        self, scores: Tensor, lengths: Lengths | None = None, *, k: int
    ) -> list[list[tuple[list[Segment], float]]]:
        """Per row, up to k of (segments, score), best first."""
        rows = semi_markov.k_best(k=k, **self._arguments(scores, self._lengths(scores, lengths)))
        return [[(to_spans(path), score) for path, score in paths] for paths in rows]

    def _lengths(self, scores: Tensor, lengths: Lengths | None) -> Ints:
        return checked_lengths(scores, SPAN_AXES, self.num_labels, lengths)
