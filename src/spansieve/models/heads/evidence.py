"""Word evidence: a BIOES tagger whose tags vote for spans.

Nearly every span is null, so a span classifier alone learns slowly from few examples. A tagger learns from every word.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from spansieve.core.tagset import TagSet
from spansieve.models.spans.base import ahead
from spansieve.models.targets import Annotation, innermost, likely_tags, outermost, softmax_loss, tag_targets

_LEAST_NULL = 1e-4  # the probability left for null rounds to zero once the tagger is sure


class WordEvidence(nn.Module):
    """For nested entities there are two taggers, for the outermost and the innermost, and the surer one counts.

    An entity that stands alone is both, so the few inner entities are learnt from the many like them.
    """

    _roles: Tensor

    def __init__(self, size: int, labels: int, max_width: int, nested: bool) -> None:
        super().__init__()
        self.tags, self.max_width = TagSet("BIOES", labels), max_width
        self.layers = nn.ModuleList(nn.Linear(size, self.tags.size) for _ in range(2 if nested else 1))
        self.register_buffer("_roles", torch.eye(4).repeat(labels, 1), persistent=False)  # adds up each of B, I, E, S

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities of the tags (B, N, layers, tags) and of the spans' labels (B, N, K, C)."""
        tags = self.tag(words)
        spans = self._along_spans(tags[:, :, 0])
        if len(self.layers) > 1:
            spans = torch.maximum(spans, self._along_spans(tags[:, :, 1]))
        return tags, _with_null(spans)

    def tag(self, words: Tensor) -> Tensor:
        return torch.stack([layer(words) for layer in self.layers], dim=2).log_softmax(-1)

    def loss(self, tags: Tensor, annotations: Sequence[Annotation]) -> Tensor:
        if len(self.layers) > 1:  # marginals do not say to which layer a span belongs
            annotations = [replace(each, likely=None) for each in annotations]
        likely = likely_tags(annotations, self.tags, tags.device)
        targets = [
            tag_targets([replace(each, gold=layer(each.gold)) for each in annotations], self.tags, tags.device)
            for layer in (outermost, innermost)[: len(self.layers)]
        ]
        return softmax_loss(tags, torch.stack(targets, dim=2), None if likely is None else likely[:, :, None])

    def open_spans(self, tags: Tensor, chance: float) -> Tensor:
        """(B, N, K): the spans to which the tags leave this chance. It is at least the sum over their labels."""
        roles = tags[:, :, 0, 1:].clamp(min=-30).exp() @ self._roles
        return self._along_spans(nn.functional.pad(roles.log(), (1, 0)))[..., 0] >= math.log(chance)

    def at(self, tags: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """(S, C): what `forward` gives for some spans, from the places of their outer words among all B · N."""
        first, last, sums_to_first, sums_to_last = (
            values.flatten(0, 1).index_select(0, places)[:, 1:].unflatten(-1, (-1, 4))
            for values in (tags[:, :, 0], tags[:, :, 0].cumsum(1))
            for places in (firsts, lasts)
        )
        insides = sums_to_last[..., 1] - sums_to_first[..., 1] - last[..., 1]
        return _with_null(
            torch.where((firsts == lasts)[:, None], first[..., 3], first[..., 0] + insides + last[..., 2])
        )

    def _along_spans(self, tags: Tensor) -> Tensor:
        """Sum S, or B I… E, along each span."""
        begin, inside, end, single = tags[..., 1:].unflatten(-1, (-1, 4)).unbind(-1)  # each (B, N, C - 1)
        insides = ahead(inside, self.max_width).cumsum(2)  # words i to i + k
        wide = (begin - inside)[:, :, None] + insides[:, :, :-1] + ahead(end, self.max_width)[:, :, 1:]
        return torch.cat([single[:, :, None], wide], dim=2)


def _with_null(spans: Tensor) -> Tensor:
    axis = spans.ndim - 1  # given -1, ONNX Runtime 1.23 leaves a tensor with no spans unreduced
    # exp is far slower where it underflows, and such terms add nothing.
    null = (1 - spans.clamp(min=-30).exp().sum(axis, keepdim=True)).clamp(min=_LEAST_NULL).log()
    return torch.cat([null, spans], dim=-1)
