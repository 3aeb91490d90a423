"""The Filtered Semi-CRF as a torch module."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from spansieve.nn.functional import filtered_global_loss
from spansieve.nn.tensors import (
    IGNORE_INDEX,
    Lengths,
    Segment,
    SegmentRows,
    checked_ignore_index,
    checked_lengths,
    gold_grid,
    result_type,
    to_array,
    to_spans,
    to_tensor,
    untraced,
)
from spansieve.structures import _sieve, filtered
from spansieve.structures._arrays import SPAN_AXES, Flags, Ints, check_shape


class FilteredSemiCRF(nn.Module):
    """A filter drops the spans whose best label is null (0); a CRF picks a non-overlapping set of those left.

    Both score tensors are (B, N, K, C), and `[b, i, k, c]` scores span [i, i + k + 1) with label c. An entity is
    (start, exclusive end, label). Without `lengths`, every row is N words long.

        FilteredSemiCRF(3).loss(torch.zeros(1, 4, 2, 3), torch.zeros(1, 4, 2, 3), [[(0, 2, 1)]])
    """

    def __init__(self, num_labels: int, *, null_weight: float = 0.4, ignore_index: int = IGNORE_INDEX) -> None:
        """`num_labels` counts null. `null_weight` scales the filter's loss on null spans: lower keeps more.

        In gold, a stretch with the label `ignore_index` is unknown: the spans within it have no loss.
        """
        super().__init__()
        if num_labels < 1:
            raise ValueError(f"num_labels: expected 1 or more, received {num_labels}")
        if not 0 < null_weight <= 1:
            raise ValueError(f"null_weight: expected more than 0 and at most 1, received {null_weight}")
        self.num_labels, self.null_weight = num_labels, null_weight
        self.ignore_index = checked_ignore_index(ignore_index, num_labels)
        self.transitions = nn.Parameter(torch.zeros(num_labels, num_labels))

    def extra_repr(self) -> str:
        return f"num_labels={self.num_labels}, null_weight={self.null_weight}"

    def forward(
        self, filter_scores: Tensor, global_scores: Tensor, entities: SegmentRows, lengths: Lengths | None = None
    ) -> Tensor:
        """The same as `loss`."""
        return self.loss(filter_scores, global_scores, entities, lengths)

    @untraced
    def loss(
        self, filter_scores: Tensor, global_scores: Tensor, entities: SegmentRows, lengths: Lengths | None = None
    ) -> Tensor:
        """(B,): the filter's cross-entropy summed over all spans, plus the negative log-likelihood of the gold path."""
        sizes = self._lengths(filter_scores, global_scores, lengths)
        grid, is_unknown = gold_grid("entities", entities, filter_scores, sizes, self.ignore_index)
        gold = torch.from_numpy(grid.clip(min=0))
        path_loss = filtered_global_loss(filter_scores, global_scores, self.transitions, sizes, gold)
        return self._filter_loss(filter_scores, gold.to(filter_scores.device), is_unknown, sizes) + path_loss

    @untraced
    def decode(
        self, filter_scores: Tensor, global_scores: Tensor, lengths: Lengths | None = None
    ) -> list[list[Segment]]:
        """Each row's entities, in text order."""
        offsets, spans, labels, chosen = self._sieved(filter_scores, global_scores, lengths)
        entities = to_spans(np.column_stack((spans, labels))[chosen])
        return [entities[low:high] for low, high in pairwise(np.searchsorted(np.flatnonzero(chosen), offsets).tolist())]

    @untraced
    def marginals(self, filter_scores: Tensor, global_scores: Tensor, lengths: Lengths | None = None) -> Tensor:
        """(B, N, K, C): the probability that each candidate is on the path, and 0 elsewhere. Not differentiable.

        A candidate that overlaps nothing has 1 however unsure the filter was: for a confidence, multiply by the
        filter's probability.
        """
        sieved, scores = self._sieved(filter_scores, global_scores, lengths), to_array(global_scores)
        result = np.zeros(scores.shape, scores.dtype)
        result.put(
            _sieve.gather(scores, *sieved[:3])[0], filtered.marginals_batch(sieved, scores, to_array(self.transitions))
        )
        return to_tensor(result, global_scores)

    @untraced
    def k_best(
        self, filter_scores: Tensor, global_scores: Tensor, lengths: Lengths | None = None, *, k: int
    ) -> list[list[tuple[list[Segment], float]]]:
        """Per row, up to k of (entities, score), best first."""
        offsets, spans, labels, _ = self._sieved(filter_scores, global_scores, lengths)
        _, scores = _sieve.gather(to_array(global_scores), offsets, spans, labels)
        entities, transitions = np.column_stack((spans, labels)), to_array(self.transitions)
        return [
            [
                (to_spans(entities[row][path]), score)
                for path, score in filtered.k_best(spans[row], labels[row], scores[row], transitions, k)
            ]
            for row in map(slice, offsets, offsets[1:])
        ]

    def _lengths(self, filter_scores: Tensor, global_scores: Tensor, lengths: Lengths | None) -> Ints:
        check_shape("global_scores", global_scores.shape, filter_scores.shape)
        return checked_lengths(filter_scores, SPAN_AXES, self.num_labels, lengths)

    def _sieved(self, filter_scores: Tensor, global_scores: Tensor, lengths: Lengths | None) -> filtered.Sieved:
        sizes = self._lengths(filter_scores, global_scores, lengths)
        return filtered.decode_batch(
            to_array(filter_scores), to_array(global_scores), to_array(self.transitions), sizes
        )

    def _filter_loss(self, scores: Tensor, gold: Tensor, is_unknown: Flags, lengths: Ints) -> Tensor:
        _, words, widths, _ = scores.shape
        is_within = np.arange(words)[:, None] + np.arange(widths) < lengths[:, None, None]
        live = torch.from_numpy(is_within & ~is_unknown).to(scores.device)
        # A span with every label forbidden has no softmax, and is no candidate either.
        live = live & ~(scores.isneginf().all(dim=-1) & (gold == 0))
        logits = scores.to(result_type(scores)).where(live.unsqueeze(-1), 0.0)
        losses = -logits.log_softmax(dim=-1).gather(-1, gold.unsqueeze(-1)).squeeze(-1).where(live, 0.0)
        return losses.where(gold > 0, losses * self.null_weight).sum(dim=(1, 2))
