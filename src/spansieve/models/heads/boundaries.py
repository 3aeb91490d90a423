"""Word evidence that finds boundaries first, and then the type.

With few examples of each type, a tagger that learns each type's boundaries apart learns them all badly.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from spansieve.models.heads.evidence import WordEvidence
from spansieve.models.spans.base import ahead
from spansieve.models.targets import Annotation, LabelledSpan


class BoundaryEvidence(WordEvidence):
    """Five tags that all types share, and a type score that is linear in the mean of a span's word vectors."""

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
