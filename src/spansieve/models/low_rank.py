"""A low-rank change to an encoder's weight matrices, as in LoRA (Hu et al., 2022)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from spansieve.models.encoders.base import Encoder


class _Adapted(nn.Module):
    """A frozen linear layer, plus `up @ down`."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, values: Tensor) -> Tensor:
        result: Tensor = self.frozen(values) + values @ self.down.T @ self.up.T
        return result


def adapt(encoder: Encoder, rank: int) -> None:
    """Freeze the encoder, and give each of its linear layers a change to learn."""
    encoder.requires_grad_(False)
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear):
            encoder.set_submodule(name, _Adapted(layer, rank))


@torch.no_grad()
def merge(encoder: Encoder, changes: Mapping[str, Tensor]) -> None:
    """Add what `adapt` learnt, under its parameters' names, to the weights of an encoder that was never adapted."""
    for layer in (name.removesuffix(".up") for name in changes if name.endswith(".up")):
        weight = encoder.get_parameter(f"{layer}.weight")
        weight.add_((changes[f"{layer}.up"] @ changes[f"{layer}.down"]).to(weight.device))
