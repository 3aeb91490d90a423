"""Many ranges, held as two arrays."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import overload

import numpy as np
from numpy.typing import NDArray

from spansieve.core.document import Range

Offsets = NDArray[np.int64]


class Ranges(Sequence[Range]):
    """Reads as a list of `(start, end)` in Python's integers. That list is made only if something asks for an item."""

    def __init__(self, starts: Offsets, ends: Offsets) -> None:
        self.starts, self.ends = starts, ends

    @staticmethod
    def of(ranges: Sequence[Range]) -> "Ranges":
        if type(ranges) is Ranges:
            return ranges
        edges = np.fromiter(chain.from_iterable(ranges), np.int64, 2 * len(ranges))
        return Ranges(edges[::2].copy(), edges[1::2].copy())

    def texts(self, text: str) -> list[str]:
        return [text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def initials(self, text: str) -> str:
        """The first character of each range. A search in this finds words by their index, and reads far less."""
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return codes[self.starts].tobytes().decode("utf-32-le", "surrogatepass")

    @cached_property
    def _pairs(self) -> list[Range]:
        return list(zip(self.starts.tolist(), self.ends.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Range]:
        return iter(self._pairs)

    @overload
    def __getitem__(self, index: int) -> Range: ...
    @overload
    def __getitem__(self, index: slice) -> list[Range]: ...
    def __getitem__(self, index: int | slice) -> Range | list[Range]:
        return self._pairs[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._pairs == list(other)

    def __repr__(self) -> str:
        return repr(self._pairs)
