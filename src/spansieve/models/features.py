"""Word shapes as vectors, to be added to the encoder's."""

from torch import Tensor, nn

from spansieve.text.features.shape import SHAPE_COUNT

_FIRST_SCALE = 0.15  # distinct vectors are a feature from the first update; zeros would first have to be learnt


class WordShapes(nn.Module):
    """Each word gets its own shape and its two neighbours', since a change of case often marks a boundary."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(SHAPE_COUNT, size) for _ in range(3))
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=_FIRST_SCALE)

    def forward(self, shapes: Tensor) -> Tensor:
        before, own, after = self.tables
        padded = nn.functional.pad(shapes, (1, 1))
        vectors: Tensor = before(padded[:, :-2]) + own(shapes) + after(padded[:, 2:])
        return vectors
