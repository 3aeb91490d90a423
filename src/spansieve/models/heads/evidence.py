"""Word evidence: a BIOES tagger whose tags vote for spans.

Nearly every span is null, so a span classifier alone learns slowly from few examples. A tagger learns from every word.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from spansieve.core.tagset import TagSet
from spansieve.models.spans.representations import ahead
from spansieve.models.targets import (
    Annotation,
    LabelledSpan,
    innermost,
    likely_tags,
    outermost,
    softmax_loss,
    tag_targets,
)

_LEAST_NULL = 1e-4  # the probability left for null rounds to zero once the tagger is sure


class WordEvidence(nn.Module):
    """For nested entities there are two taggers, for the outermost and the innermost, and the surer one counts.

    An entity that stands alone is both, so the few inner entities are learnt from the many like them.
    """

    _roles: Tensor
    _by_role: Tensor

    def __init__(self, size: int, labels: int, max_width: int, nested: bool) -> None:
        super().__init__()
        self.tags, self.max_width = TagSet("BIOES", labels), max_width
        self.layers = nn.ModuleList(nn.Linear(size, self.tags.size) for _ in range(2 if nested else 1))
        # Products with these pick out tags far more quickly than a runtime's strided look-ups do.
        by_role = torch.eye(self.tags.size)[:, 1:].unflatten(1, (-1, 4)).mT
        self.register_buffer("_roles", by_role.sum(2), persistent=False)  # adds up each of B, I, E and S
        self.register_buffer("_by_role", by_role.flatten(1), persistent=False)  # puts every B first, then every I…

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

    def open_spans(self, tags: Tensor, least: float) -> Tensor:
        """(B, N, K): the spans that may have this probability, by a bound on the sum over their labels."""
        roles = (tags[:, :, 0].clamp(min=-30).exp() @ self._roles).log()
        begin, inside, end, single = roles.permute(2, 0, 1)
        sums = inside.cumsum(1)
        closing = nn.functional.pad(end + sums - inside, (0, self.max_width))[:, 1:].unfold(1, self.max_width, 1)
        bounds = torch.cat([single[..., None], ((begin - sums)[..., None] + closing)[..., :-1]], dim=2)
        return ~(bounds < math.log(least))  # written so that NaN is scored, and noticed

    def at(self, tags: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """(S, C): what `forward` gives for some spans, from the places of their outer words among all B · N."""
        begin, inside, end, single = (tags[:, :, 0] @ self._by_role).chunk(4, dim=2)
        sums = inside.cumsum(1)
        opening, closing, single = (each.flatten(0, 1) for each in (begin - sums, end + sums - inside, single))
        wide = opening.index_select(0, firsts) + closing.index_select(0, lasts)
        return _with_null(torch.where((firsts == lasts)[:, None], single.index_select(0, firsts), wide))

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


class BoundaryEvidence(WordEvidence):
    """Five tags that all types share, and a type score that is linear in the mean of a span's word vectors.

    With few examples of each type, a tagger that learns each type's boundaries apart learns them all badly.
    """

    def __init__(self, size: int, labels: int, max_width: int, nested: bool) -> None:
        super().__init__(size, 1, max_width, nested)
        self.types = nn.Linear(size, labels)

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        tags, untyped = super().forward(words)  # the spans are (B, N, K, 2): null, or some entity
        widths = torch.arange(1, self.max_width + 1, device=words.device).view(1, 1, -1, 1)
        types = (ahead(self.types(words), self.max_width).cumsum(2) / widths).log_softmax(-1)
        return tags, torch.cat([untyped[..., :1], untyped[..., 1:] + types], dim=-1)

    def loss(self, tags: Tensor, annotations: Sequence[Annotation]) -> Tensor:
        """The boundaries' loss. The types learn from the loss of the spans."""
        return super().loss(tags, list(map(without_types, annotations)))


def without_types(annotation: Annotation) -> Annotation:
    likely: dict[LabelledSpan, float] = defaultdict(float)
    for (start, end, _), marginal in (annotation.likely or {}).items():
        likely[start, end, 1] += marginal
    return Annotation(
        [(start, end, 1) for start, end, _ in annotation.gold],
        np.column_stack([annotation.unknown[:, 0], annotation.unknown.any(axis=1)]),
        None if annotation.likely is None else likely,
    )
