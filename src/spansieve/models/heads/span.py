"""What the heads that score spans share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from spansieve.inference.decoders.base import PLACES
from spansieve.models.heads.base import Head, Outputs, favour_null
from spansieve.models.heads.evidence import BoundaryEvidence, WordEvidence
from spansieve.models.spans import representation_class
from spansieve.models.spans.representations import Endpoints
from spansieve.models.targets import Annotation, SpanTargets, span_targets
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig

_FIRST_NULL_SCORE = 6.0


class SpanHead(Head):
    def __init__(self, size: int, config: ModelConfig, scores_per_label: int = 1) -> None:
        super().__init__(size, config)
        self.spec = spec = config.spec
        self._scores_per_label = scores_per_label
        self.decoded += (PLACES,) if spec.sieve else ()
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
        else:
            favour_null(self.output or self.spans.output, _FIRST_NULL_SCORE)

    def forward(self, words: Tensor) -> Outputs:
        if self.spec.sieve:
            return self._sieved(words)
        scores = self._scores(self.spans(words))
        if self.evidence is None:
            return self.name_scores(scores, None)
        tags, evidence = self.evidence(words)
        return self.name_scores(scores, evidence) | {"evidence": tags}

    def _scores(self, projected: Tensor) -> Tensor:
        """(…, C, scores per label)."""
        scores = projected if self.output is None else self.output(projected.relu_())
        return scores.reshape(*scores.shape[:-1], self.label_count, self._scores_per_label)

    def _sieved(self, words: Tensor) -> Outputs:
        """Score only the spans that the word evidence leaves open. Beside a small encoder, all would cost more.

        In training the others keep their evidence, so that gold which was passed over is still learnt. Otherwise the
        outputs are the open spans' alone.
        """
        assert self.evidence is not None
        assert isinstance(self.spans, Endpoints)
        tags, evidence = self.evidence(words) if self.training else (self.evidence.tag(words), None)
        length, device = words.shape[1], words.device
        fits = torch.arange(length, device=device)[:, None] + torch.arange(self.max_width, device=device) < length
        is_open = self.evidence.open_spans(tags.detach(), self.spec.sieve) & fits
        cells = is_open.flatten().nonzero()[:, 0]
        firsts = cells // self.max_width
        lasts = firsts + cells % self.max_width
        scores = self._scores(self.spans.at(words, firsts, lasts))
        if evidence is None:
            return self.name_scores(scores, self.evidence.at(tags, firsts, lasts)) | {PLACES: cells, "evidence": tags}
        every = scores.new_zeros(is_open.numel(), *scores.shape[1:]).index_put((cells,), scores)
        return self.name_scores(every.view(*is_open.shape, *scores.shape[1:]), evidence) | {"evidence": tags}

    def loss(self, outputs: Outputs, annotations: Sequence[Annotation], lengths: Tensor, recipe: Recipe) -> Tensor:
        targets = span_targets(annotations, self.max_width, self.transitions.device)
        loss = self.span_loss(outputs, targets, lengths, recipe)
        return loss if self.evidence is None else loss + self.evidence.loss(outputs["evidence"], annotations)

    def name_scores(self, scores: Tensor, evidence: Tensor | None) -> Outputs:
        raise NotImplementedError

    def span_loss(self, outputs: Outputs, targets: SpanTargets, lengths: Tensor, recipe: Recipe) -> Tensor:
        raise NotImplementedError
