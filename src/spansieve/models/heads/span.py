"""What the heads that score spans share."""

from collections.abc import Sequence

from torch import Tensor, nn

from spansieve.models.heads.base import Head, Outputs
from spansieve.models.heads.evidence import WordEvidence
from spansieve.models.spans import REPRESENTATIONS
from spansieve.models.targets import Annotation, SpanTargets, span_targets
from spansieve.storage.config import ModelConfig


class SpanHead(Head):
    def __init__(self, size: int, config: ModelConfig, scores_per_label: int = 1) -> None:
        super().__init__(size, config)
        self.settings = settings = config.settings
        self.max_width, self.label_count = config.max_width, len(config.labels) + 1
        hidden, outputs = settings.hidden_size, self.label_count * scores_per_label
        self.spans = REPRESENTATIONS[settings.span](size, self.max_width, hidden or outputs, rectify=not hidden)
        self.output = nn.Linear(hidden, outputs) if hidden else None
        self.evidence = None
        if settings.word_evidence:
            self.evidence = WordEvidence(size, len(config.labels), self.max_width, settings.nested)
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

    def loss(self, outputs: Outputs, annotations: Sequence[Annotation], lengths: Tensor) -> Tensor:
        targets = span_targets(annotations, self.max_width, self.transitions.device)
        loss = self.span_loss(outputs, targets, lengths)
        return loss if self.evidence is None else loss + self.evidence.loss(outputs["evidence"], annotations)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        raise NotImplementedError

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor) -> Tensor:
        raise NotImplementedError
