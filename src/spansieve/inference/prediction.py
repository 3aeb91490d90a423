"""What the pipeline yields."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from spansieve.core.document import Document, Entity
from spansieve.inference.readings import Reading
from spansieve.text.layout import Layout


class LikelySpan(NamedTuple):
    entity: Entity  # its score is calibrated
    marginal: float  # the model's own probability


@dataclass
class Prediction:
    """What a model makes of one document."""

    document: Document  # as it was given
    layout: Layout
    entities: list[Entity]  # the answer, in no order
    likely: list[LikelySpan] = field(default_factory=list)  # chosen or not; only if a floor was given
    readings: list[Reading] = field(default_factory=list)  # best first; only if some were asked for

    def annotated(self) -> Document:
        return replace(self.document, entities=self.entities)
