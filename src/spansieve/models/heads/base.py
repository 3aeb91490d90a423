"""What every head offers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from spansieve.models.targets import Annotation
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig

Outputs = dict[str, Tensor]


class Head(nn.Module):
    """Maps word vectors (B, N, d) to named scores, and those to a loss.

    Labels and widths only ever index a parameter from the front, so `--init` can copy a smaller head into it.
    """

    decoded: tuple[str, ...]  # the outputs that decoding needs
    transitions: Tensor

    def __init__(self, size: int, config: ModelConfig) -> None:
        super().__init__()

    def loss(self, outputs: Outputs, annotations: Sequence[Annotation], lengths: Tensor, recipe: Recipe) -> Tensor:
        """The loss, summed over the batch."""
        raise NotImplementedError

    def add_transitions(self, states: int, learned: bool) -> None:
        if learned:
            self.transitions = nn.Parameter(torch.zeros(states, states))
        else:
            self.register_buffer("transitions", torch.zeros(states, states), persistent=False)


def favour_null(layer: nn.Linear, score: float) -> None:
    """Start from "no entity", the first output. Else the encoder spends its first updates on learning that bias."""
    nn.init.constant_(layer.bias[:1], score)
