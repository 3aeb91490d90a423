"""One softmax for each span."""

import torch
from torch import Tensor

from spansieve.inference.config import ModelConfig
from spansieve.nn.heads.base import Outputs
from spansieve.nn.heads.span import SpanHead
from spansieve.nn.targets import SpanTargets, allowed_loss


class LocalHead(SpanHead):
    decoded = ("local",)

    def __init__(self, size: int, config: ModelConfig) -> None:
        super().__init__(size, config)
        self.add_transitions(self.label_count, learned=False)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        return {"local": scores[..., 0] if evidence is None else scores[..., 0] + evidence}

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor) -> Tensor:
        return local_loss(outputs["local"], targets, self.settings.null_weight, self.settings.smoothing)


def local_loss(scores: Tensor, targets: SpanTargets, null_weight: float, smoothing: float) -> Tensor:
    if smoothing:
        return _smoothed_loss(scores, targets, null_weight, smoothing)
    return (allowed_loss(scores, targets.allowed) * torch.where(targets.gold > 0, 1.0, null_weight)).sum()


def _smoothed_loss(scores: Tensor, targets: SpanTargets, null_weight: float, smoothing: float) -> Tensor:
    """Boundary smoothing: each gold span gives a share of its target to the four with one boundary a word away."""
    gold = torch.nn.functional.one_hot(targets.gold, scores.shape[-1])[..., 1:].float()
    wide = torch.nn.functional.pad(gold, (0, 0, 1, 1, 1, 1))
    near = wide[:, 1:-1, :-2] + wide[:, 1:-1, 2:] + wide[:, :-2, 2:] + wide[:, 2:, :-2]
    known = targets.allowed.sum(-1) == 1
    entity = (1 - smoothing) * gold + smoothing / 4 * near
    target = torch.cat([(1 - entity.sum(-1, keepdim=True)).clamp(min=0), entity], -1)
    weight = torch.where(targets.gold > 0, 1.0, null_weight) * known
    return -((target * scores.log_softmax(-1)).sum(-1) * weight).sum()
