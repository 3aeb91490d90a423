"""One softmax for each span."""

import torch
from torch import Tensor

from spansieve.models.heads.base import Outputs
from spansieve.models.heads.span import SpanHead
from spansieve.models.targets import SpanTargets, softmax_loss
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig


class LocalHead(SpanHead):
    decoded = ("local",)

    def __init__(self, size: int, config: ModelConfig) -> None:
        super().__init__(size, config)
        self.add_transitions(self.label_count, learned=False)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        return {"local": scores[..., 0] if evidence is None else scores[..., 0] + evidence}

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor, recipe: Recipe) -> Tensor:
        return local_loss(outputs["local"], targets, recipe.null_weight)


def local_loss(scores: Tensor, targets: SpanTargets, null_weight: float) -> Tensor:
    return softmax_loss(scores, targets.allowed, targets.likely, torch.where(targets.allowed[..., 0], null_weight, 1.0))
