"""The linear-chain CRF as a torch module."""

import numpy as np
import torch
from torch import Tensor

from spansieve.nn.layers.markov import MarkovLayer
from spansieve.nn.layers.tensors import Lengths, checked_lengths, is_mask, to_array, to_tensor, untraced
from spansieve.structures import chain
from spansieve.structures._arrays import WORD_AXES, Ints, check_range, check_shape, integers


class LinearChainCRF(MarkovLayer):
    """A distribution over tag sequences, from (B, N, T) scores. Without `lengths`, every row is N words long."""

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
