"""The element-wise maximum of a span's words."""

from collections.abc import Iterator
from itertools import accumulate

import torch
from torch import Tensor

from spansieve.models.spans.base import SpanRepresentation, ahead


class MaxPool(SpanRepresentation):
    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        return accumulate(ahead(words, self.max_width).unbind(2), torch.maximum)
