"""The head for an imported token classifier, whose "word vectors" are already its logits."""

import torch
from torch import Tensor

from spansieve.models.heads.base import Head, Outputs
from spansieve.storage.config import ModelConfig
from spansieve.storage.tagger import Tagger

_NEVER = -1e4  # finite, so that sums of tag scores can be subtracted


class TaggerHead(Head):
    decoded = ("tags",)
    columns: Tensor
    offsets: Tensor

    def __init__(self, tagger: Tagger, config: ModelConfig) -> None:
        tags, columns = tagger.tags, tagger.columns
        super().__init__(tags.size, config)
        self.add_transitions(tags.size, learned=False)
        for label in range(1, tags.label_count + 1):
            only, first, middle, last = tags.roles(label)
            for opener in (only, first):
                if columns[opener] == columns[middle]:  # as in IO: a run of that output is one entity
                    self.transitions[[only, last], opener] = _NEVER
        most = max(map(len, columns))
        padded = [((each or [0]) * most)[:most] for each in columns]
        self.register_buffer("columns", torch.tensor(padded), persistent=False)
        self.register_buffer("offsets", torch.tensor([0.0 if each else _NEVER for each in columns]), persistent=False)

    def forward(self, logits: Tensor) -> Outputs:
        return {"tags": logits[..., self.columns].amax(-1) + self.offsets}
