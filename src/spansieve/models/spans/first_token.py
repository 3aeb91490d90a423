"""A span's first word, through a matrix for its width."""

from collections.abc import Iterator

from torch import Tensor, nn

from spansieve.models.spans.base import SpanRepresentation


class FirstToken(SpanRepresentation):
    default_width_limit = 8

    def __init__(self, size: int, max_width: int, outputs: int, rectify: bool) -> None:
        super().__init__(size, max_width, outputs, rectify=True)  # or the matrices would fold into the output layer
        self.matrices = nn.ModuleList(nn.Linear(size, size, bias=False) for _ in range(max_width))

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        return (matrix(words) for matrix in self.matrices)
