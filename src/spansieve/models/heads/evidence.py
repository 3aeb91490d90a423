"""Word evidence: a BIOES tagger whose tags vote for spans.

Nearly every span is null, so a span classifier alone learns slowly from few examples. A tagger learns from every word.
"""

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

    def __init__(self, size: int, labels: int, max_width: int, nested: bool) -> None:
        super().__init__()
        self.tags, self.max_width = TagSet("BIOES", labels), max_width
        self.layers = nn.ModuleList(nn.Linear(size, self.tags.size) for _ in range(2 if nested else 1))

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities of the tags (B, N, layers, tags) and of the spans' labels (B, N, K, C)."""
        tags = torch.stack([layer(words) for layer in self.layers], dim=2).log_softmax(-1)
        spans = self._along_spans(tags[:, :, 0])
        if len(self.layers) > 1:
            spans = torch.maximum(spans, self._along_spans(tags[:, :, 1]))
        # exp is far slower where it underflows, and such terms add nothing.
        null = (1 - spans.clamp(min=-30).exp().sum(-1, keepdim=True)).clamp(min=_LEAST_NULL).log()
        return tags, torch.cat([null, spans], dim=-1)

    def loss(self, tags: Tensor, annotations: Sequence[Annotation]) -> Tensor:
        if len(self.layers) > 1:  # marginals do not say to which layer a span belongs
            annotations = [replace(each, likely=None) for each in annotations]
        likely = likely_tags(annotations, self.tags, tags.device)
        targets = [
            tag_targets([replace(each, gold=layer(each.gold)) for each in annotations], self.tags, tags.device)
            for layer in (outermost, innermost)[: len(self.layers)]
        ]
        return softmax_loss(tags, torch.stack(targets, dim=2), None if likely is None else likely[:, :, None])

    def _along_spans(self, tags: Tensor) -> Tensor:
        """Sum S, or B I… E, along each span."""
        begin, inside, end, single = tags[..., 1:].unflatten(-1, (-1, 4)).unbind(-1)  # each (B, N, C - 1)
        insides = ahead(inside, self.max_width).cumsum(2)  # words i to i + k
        wide = (begin - inside)[:, :, None] + insides[:, :, :-1] + ahead(end, self.max_width)[:, :, 1:]
        return torch.cat([single[:, :, None], wide], dim=2)
