"""A convolution over a span's words, with a kernel for each width."""

from collections.abc import Iterator

from torch import Tensor, nn

from spansieve.models.spans.base import SpanRepresentation, ahead


class Conv(SpanRepresentation):
    default_width_limit = 8

    def __init__(self, size: int, max_width: int, outputs: int, rectify: bool) -> None:
        super().__init__(size, max_width, outputs, rectify=True)  # or the kernels would fold into the output layer
        self.kernels = nn.ModuleList(nn.Linear(width * size, size, bias=False) for width in range(1, max_width + 1))

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        for width, kernel in enumerate(self.kernels, 1):
            yield kernel(ahead(words, width).flatten(2))
