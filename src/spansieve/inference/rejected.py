"""The likely spans that the decoder turned down."""

from bisect import bisect_left
from itertools import accumulate

from spansieve.core.document import Document, Entity
from spansieve.inference.pipeline import Prediction

LEAST_CHANCE = 0.02


def with_rivals(prediction: Prediction, document: Document) -> tuple[list[Entity], list[Entity]]:
    """A document's entities, and the other spans that overlap one of them and have a fair chance themselves."""
    work, likely = prediction.start(document), set()
    for batch in prediction.score([work]):
        prediction.decode(batch)
        spans = batch.decoder.decode(batch.scores, batch.lengths, LEAST_CHANCE).likely
        assert spans is not None
        likely |= {entity for _, entity in prediction.entities(batch, spans)}
    entities = sorted(work.entities)
    chosen = {(entity.start, entity.end, entity.label) for entity in entities}
    starts, reach = [entity.start for entity in entities], [0, *accumulate((entity.end for entity in entities), max)]
    return entities, sorted(
        span
        for span in likely
        if (span.start, span.end, span.label) not in chosen and reach[bisect_left(starts, span.end)] > span.start
    )
