"""A linear-chain CRF over words, with BIO tags."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from spansieve.models.heads.base import Head, Outputs, favour_null
from spansieve.models.targets import Annotation, tag_targets
from spansieve.nn.functional import chain_log_partition
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig

_FIRST_NULL_SCORE = 4.0  # less than a span's, since more words than spans are in an entity


class ChainHead(Head):
    decoded = ("tags",)
    illegal: Tensor
    start: Tensor

    def __init__(self, size: int, config: ModelConfig) -> None:
        super().__init__(size, config)
        self.tags = tags = config.tags
        self.output = nn.Linear(size, tags.size)
        favour_null(self.output, _FIRST_NULL_SCORE)
        self.add_transitions(tags.size, config.spec.transitions)
        self.register_buffer("illegal", ~torch.tensor(tags.legal()), persistent=False)
        self.register_buffer("start", torch.where(torch.tensor(tags.openers()), 0.0, -torch.inf), persistent=False)

    def forward(self, words: Tensor) -> Outputs:
        return {"tags": self.output(words)}

    def loss(self, outputs: Outputs, annotations: Sequence[Annotation], lengths: Tensor, recipe: Recipe) -> Tensor:
        scores, transitions = outputs["tags"], self.transitions.masked_fill(self.illegal, -torch.inf)
        allowed = tag_targets(annotations, self.tags, scores.device)
        for row, annotation in enumerate(annotations):
            for _, end, label in annotation.gold:
                if end < len(annotation.unknown):  # an unknown word after a gold entity must not lengthen it
                    allowed[row, end, self.tags.roles(label)[2]] = False
        every = chain_log_partition(scores, transitions, lengths, start=self.start)
        some = chain_log_partition(scores.masked_fill(~allowed, -torch.inf), transitions, lengths, start=self.start)
        return (every - some).sum()
