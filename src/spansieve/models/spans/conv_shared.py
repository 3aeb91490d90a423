"""A convolution over a span's words, where width k uses the first k taps of one kernel."""

from collections.abc import Iterator
from itertools import accumulate

from torch import Tensor

from spansieve.models.spans.base import ahead
from spansieve.models.spans.first_token import FirstToken


class ConvShared(FirstToken):
    """It has the same weights as `first-token`, a matrix for each width, and uses them as the taps."""

    def vectors(self, words: Tensor) -> Iterator[Tensor]:
        shifted = ahead(words, self.max_width).unbind(2)
        return accumulate(tap(word) for tap, word in zip(self.matrices, shifted, strict=True))
