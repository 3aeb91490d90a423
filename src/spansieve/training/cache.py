"""Work that the runs of a study need not repeat."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from spansieve.text.splitter import Splitter
from spansieve.text.windows import Passage

if TYPE_CHECKING:
    from torch import Tensor

    from spansieve.models.hardware import Hardware
    from spansieve.options.training import Recipe


@dataclass
class StudyCache:
    splitters: dict[Hashable, Splitter] = field(default_factory=dict)
    _encoder: Hashable = None
    _vectors: "dict[Passage, Tensor]" = field(default_factory=dict)

    def vectors_of(self, recipe: "Recipe", hardware: "Hardware", starter: int | None) -> "dict[Passage, Tensor]":
        """A frozen encoder's word vectors. Only the latest encoder's are kept. `starter` is its checksum."""
        if (encoder := (recipe.encoder, recipe.init, hardware, starter)) != self._encoder:
            self._encoder, self._vectors = encoder, {}
        return self._vectors
