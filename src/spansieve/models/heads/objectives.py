"""The three objectives over span scores: a softmax for each span, the Filtered Semi-CRF and the Semi-CRF."""

import torch
from torch import Tensor

from spansieve.models.heads.base import Outputs
from spansieve.models.heads.span import SpanHead
from spansieve.models.targets import SpanTargets, softmax_loss
from spansieve.nn.functional import filtered_global_loss, semi_markov_log_partition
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


class FilteredHead(SpanHead):
    decoded = ("local", "global")

    def __init__(self, size: int, config: ModelConfig) -> None:
        spec = config.spec
        is_global = spec.global_loss and not spec.nested  # a path cannot hold nested entities
        super().__init__(size, config, scores_per_label=2 if is_global else 1)
        self.is_global = is_global
        self.add_transitions(self.label_count, is_global and spec.transitions and not spec.span_selection)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        local = scores[..., 0] if evidence is None else scores[..., 0] + evidence
        odds = local - local[..., :1]
        if not self.is_global:
            return {"local": local, "global": odds}
        own = scores[..., :1, 1].expand_as(local) if self.spec.span_selection else scores[..., 1]
        return {"local": local, "global": own if evidence is None else own + odds}

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor, recipe: Recipe) -> Tensor:
        loss = local_loss(outputs["local"], targets, recipe.null_weight)
        if not self.is_global:
            return loss
        return (
            loss
            + filtered_global_loss(outputs["local"], outputs["global"], self.transitions, lengths, targets.gold).sum()
        )


class SemiMarkovHead(SpanHead):
    decoded = ("segments",)
    wide_null: Tensor

    def __init__(self, size: int, config: ModelConfig) -> None:
        super().__init__(size, config)
        self.add_transitions(self.label_count, config.spec.transitions)
        wide_null = torch.zeros(self.max_width, self.label_count, dtype=torch.bool)
        wide_null[1:, 0] = True
        self.register_buffer("wide_null", wide_null, persistent=False)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        segments = scores[..., 0] if evidence is None else scores[..., 0] + evidence - evidence[..., :1]
        return {"segments": segments if self.spec.free_null else segments.masked_fill(self.wide_null, -torch.inf)}

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor, recipe: Recipe) -> Tensor:
        # Nothing else is allowed at a gold entity's first word, so every allowed path goes through the entity.
        # Its nulls are one word wide, whatever the model's are.
        segments, is_gold = outputs["segments"], targets.gold > 0
        forbidden = ~targets.allowed | self.wide_null | (is_gold.any(2, keepdim=True) & ~is_gold)[..., None]
        allowed = semi_markov_log_partition(segments.masked_fill(forbidden, -torch.inf), self.transitions, lengths)
        return (semi_markov_log_partition(segments, self.transitions, lengths) - allowed).sum()
