"""What the heads that score spans share."""

from collections.abc import Sequence

from torch import Tensor, nn

from spansieve.models.heads.base import Head, Outputs
from spansieve.models.heads.boundaries import BoundaryEvidence
from spansieve.models.heads.evidence import WordEvidence
from spansieve.models.spans import representation_class
from spansieve.models.targets import Annotation, SpanTargets, span_targets
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig


class SpanHead(Head):
    def __init__(self, size: int, config: ModelConfig, scores_per_label: int = 1) -> None:
        super().__init__(size, config)
        self.spec = spec = config.spec
        self.max_width, self.label_count = spec.max_width, len(config.labels) + 1
        hidden, outputs = spec.hidden_size, self.label_count * scores_per_label
        self.spans = representation_class(spec.span)(size, self.max_width, hidden or outputs, rectify=not hidden)
        self.output = nn.Linear(hidden, outputs) if hidden else None
        self.evidence = None
        if spec.word_evidence:
            kind = BoundaryEvidence if spec.evidence == "boundaries" else WordEvidence
            self.evidence = kind(size, len(config.labels), self.max_width, spec.nested)
            for parameter in (self.output or self.spans.output).parameters():
                nn.init.zeros_(parameter)  # the span scores start as no correction to the evidence

    def forward(self, words: Tensor) -> Outputs:
        scores = self.spans(words)
        if self.output is not None:
            scores = self.output(scores.relu_())
        scores = scores.unflatten(-1, (self.label_count, -1))  # (B, N, K, C, scores per label)
        if self.evidence is None:
            return self.name_scores(scores, None)
        tags, evidence = self.evidence(words)
        return self.name_scores(scores, evidence) | {"evidence": tags}

    def loss(self, outputs: Outputs, annotations: Sequence[Annotation], lengths: Tensor, recipe: Recipe) -> Tensor:
        targets = span_targets(annotations, self.max_width, self.transitions.device)
        loss = self.span_loss(outputs, targets, lengths, recipe)
        return loss if self.evidence is None else loss + self.evidence.loss(outputs["evidence"], annotations)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        raise NotImplementedError

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor, recipe: Recipe) -> Tensor:
        raise NotImplementedError
