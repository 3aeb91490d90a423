"""The likely spans that the decoder turned down."""

from bisect import bisect_left
from itertools import accumulate

from spansieve.core.document import Entity
from spansieve.inference.prediction import Prediction

REJECTED_FLOOR = 0.02


def rejected_spans(prediction: Prediction) -> list[Entity]:
    """The likely spans that overlap an entity and are not one themselves."""
    entities = sorted(prediction.entities)
    chosen = {(entity.start, entity.end, entity.label) for entity in entities}
    starts, reach = [entity.start for entity in entities], [0, *accumulate((entity.end for entity in entities), max)]
    return sorted(
        span
        for span, _ in prediction.likely
        if (span.start, span.end, span.label) not in chosen and reach[bisect_left(starts, span.end)] > span.start
    )
