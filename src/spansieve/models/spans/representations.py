"""The first paper's five ways from word vectors to span scores."""

from collections.abc import Iterator
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn.functional import linear


class SpanRepresentation(nn.Module):
    """Maps word vectors (B, N, d) to `W · activation(span vector) + b`, of shape (B, N, K, outputs).

    Cells of spans that run past the end of a row hold numbers that mean nothing.
    """

    # Weights that grow with the width make a wide limit too costly.
    default_width_limit: int | None = None

    def __init__(self, size: int, max_width: int, outputs: int, rectify: bool) -> None:
        super().__init__()
        self.max_width = max_width
        self.activation = nn.ReLU() if rectify else nn.Identity()
        self.output = nn.Linear(size, outputs)

    def forward(self, words: Tensor) -> Tensor:
        # One width at a time: the vectors of all spans together would be (B, N, K, d).
        return torch.stack([self.output(self.activation(vectors)) for vectors in self.vectors(words)], dim=2)

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        """Yield for each width in turn the (B, N, d) vectors of the spans that start at each word."""
        raise NotImplementedError


def ahead(values: Tensor, width: int) -> Tensor:
    """Return a view of (B, N, d) as (B, N, width, d), where `[b, i, k]` is word `i + k`, or zeros past the end."""
    return nn.functional.pad(values, (0, 0, 0, width - 1)).unfold(1, width, 1).transpose(2, 3)


WIDTH_SIZE = 32


class Endpoints(SpanRepresentation):
    def __init__(self, size: int, max_width: int, outputs: int, rectify: bool) -> None:
        super().__init__(2 * size + WIDTH_SIZE, max_width, outputs, rectify)
        self.widths = nn.Embedding(max_width, WIDTH_SIZE)

    def forward(self, words: Tensor) -> Tensor:
        # The output layer is linear, so each word is projected once and the projections are added.
        words, size = self.activation(words), words.shape[-1]
        first, last, width = self.output.weight.split([size, size, WIDTH_SIZE], dim=1)
        by_width = linear(self.activation(self.widths.weight), width, self.output.bias)  # (K, outputs)
        return (linear(words, first)[:, :, None] + by_width).add_(ahead(linear(words, last), self.max_width))

    def at(self, words: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """Return what `forward` gives for some spans, (S, outputs), from their outer words' places among B · N."""
        words = words.flatten(0, 1)
        parts = [words.index_select(0, firsts), words.index_select(0, lasts), self.widths(lasts - firsts)]
        scores: Tensor = self.output(self.activation(torch.cat(parts, dim=1)))
        return scores


class MaxPool(SpanRepresentation):
    """The element-wise maximum of a span's words."""

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        return accumulate(ahead(words, self.max_width).unbind(2), torch.maximum)


class Conv(SpanRepresentation):
    """A convolution over a span's words, with a kernel for each width."""

    default_width_limit = 8

    def __init__(self, size: int, max_width: int, outputs: int, rectify: bool) -> None:
        super().__init__(size, max_width, outputs, rectify=True)  # or the kernels would fold into the output layer
        self.kernels = nn.ModuleList(nn.Linear(width * size, size, bias=False) for width in range(1, max_width + 1))

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        for width, kernel in enumerate(self.kernels, 1):
            yield kernel(ahead(words, width).flatten(2))


class FirstToken(SpanRepresentation):
    """A span's first word, through a matrix for its width."""

    default_width_limit = 8

    def __init__(self, size: int, max_width: int, outputs: int, rectify: bool) -> None:
        super().__init__(size, max_width, outputs, rectify=True)  # or the matrices would fold into the output layer
        self.matrices = nn.ModuleList(nn.Linear(size, size, bias=False) for _ in range(max_width))

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        return (matrix(words) for matrix in self.matrices)


class ConvShared(FirstToken):
    """A convolution over a span's words, where width k uses the first k taps of one kernel.

    It has the same weights as `first-token`, a matrix for each width, and uses them as the taps.
    """

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        shifted = ahead(words, self.max_width).unbind(2)
        return accumulate(tap(word) for tap, word in zip(self.matrices, shifted, strict=True))
