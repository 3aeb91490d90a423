"""The semi-Markov CRF as a torch module."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from spansieve.nn.layers.markov import MarkovLayer
from spansieve.nn.layers.tensors import (
    Lengths,
    Segment,
    SegmentRows,
    checked_lengths,
    gold_grid,
    is_mask,
    to_spans,
    to_tensor,
    untraced,
)
from spansieve.structures import semi_markov
from spansieve.structures._arrays import SPAN_AXES, Ints, check_shape


class SemiMarkovCRF(MarkovLayer):
    """A distribution over segmentations. `scores[b, i, k, c]` scores span [i, i + k + 1) with label c.

    A segment is (start, exclusive end, label). Without `lengths`, every row is N words long.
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
