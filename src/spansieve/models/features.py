"""Word features as vectors, to be added to the encoder's."""

from torch import Tensor, nn

_FIRST_SCALE = 0.15  # distinct vectors are a feature from the first update; zeros would first have to be learnt


class FeatureVectors(nn.Module):
    """Gives each word a vector for its own value and its two neighbours', since a change often marks a boundary."""

    def __init__(self, values: int, size: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(values, size) for _ in range(3))
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=_FIRST_SCALE)

    def forward(self, values: Tensor) -> Tensor:
        before, own, after = self.tables
        padded = nn.functional.pad(values, (1, 1))
        vectors: Tensor = before(padded[:, :-2]) + own(values) + after(padded[:, 2:])
        return vectors
