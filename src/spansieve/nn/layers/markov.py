"""What the chain and the semi-Markov layer share: learned transitions, fixed constraints and the loss."""

from typing import Any

import torch
from torch import Tensor, nn

from spansieve.nn.layers.functional import markov_loss, semi_markov_log_partition
from spansieve.nn.layers.tensors import IGNORE_INDEX, checked_ignore_index, result_type, to_array
from spansieve.structures._arrays import Ints, check_shape


class MarkovLayer(nn.Module):
    ignore_index = IGNORE_INDEX  # an older pickle has none of its own

    def __init__(
        self,
        num_labels: int,
        *,
        allowed_transitions: Tensor | None = None,
        allowed_start: Tensor | None = None,
        allowed_end: Tensor | None = None,
        ignore_index: int = IGNORE_INDEX,
    ) -> None:
        """The optional boolean masks, (C, C), (C,) and (C,), forbid whatever they mark False.

        In gold, the label `ignore_index` says that nothing is known there.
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
