"""The head for an imported token classifier, whose "word vectors" are already its logits."""

import torch
from torch import Tensor

from spansieve.models.heads.base import Head, Outputs
from spansieve.storage.config import ModelConfig
from spansieve.storage.tagger import Tagger

_MISSING = -1e4  # finite, so that sums of tag scores can be subtracted
_BORROWED = -0.1  # where B and I are one output, this makes a run of it one entity


class TaggerHead(Head):
    decoded = ("tags",)
    columns: Tensor
    offsets: Tensor

    def __init__(self, tagger: Tagger, config: ModelConfig) -> None:
        super().__init__(tagger.tags.size, config)
        self.add_transitions(tagger.tags.size, learned=False)
        columns = tagger.columns
        offsets = [
            _MISSING if column is None else _BORROWED * (column in columns[tag + 1 :])
            for tag, column in enumerate(columns)
        ]
        self.register_buffer("columns", torch.tensor([column or 0 for column in columns]), persistent=False)
        self.register_buffer("offsets", torch.tensor(offsets), persistent=False)

    def forward(self, logits: Tensor) -> Outputs:
        return {"tags": logits[..., self.columns] + self.offsets}
