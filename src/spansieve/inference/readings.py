"""The best few readings of a whole document."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from spansieve.core.document import Document, Entity
from spansieve.inference.decoders.base import Spans
from spansieve.inference.pipeline import Prediction, Scored, one_by_one

MAX_READINGS = 1000
_PATHS_PER_READING = 64  # how far to look when hiding labels makes paths look alike


@dataclass(frozen=True)
class Reading:
    """One way to tag a text. `log_odds` compares it with the best reading, so it is 0 or less."""

    entities: list[Entity]
    log_odds: float


def best_readings(prediction: Prediction, document: Document, count: int) -> list[Reading]:
    """Sentences are independent, so the document's best readings are the best sums of theirs."""
    work = prediction.start(document)
    # Each partial reading is its log-odds and a linked list of choices, which keeps the merge linear.
    best: list[tuple[float, Any]] = [(0.0, None)]
    for batch in prediction.score([work]):
        for sentence in one_by_one(batch):
            choices = _sentence_readings(prediction, sentence, count)
            sums = (
                (total + choice.log_odds, (choice, earlier))
                for rank, (total, earlier) in enumerate(best, 1)
                for choice in choices[: count // rank]
            )
            best = heapq.nlargest(count, sums, key=lambda partial: partial[0])
    return [Reading(sorted([*_entities(choices), *work.constraints.forced]), total) for total, choices in best]


def _sentence_readings(prediction: Prediction, sentence: Scored, count: int) -> list[Reading]:
    _, likely = sentence.decoder.decode(sentence.scores, sentence.lengths, 1e-12)
    assert likely is not None
    chance_of = dict(zip(map(tuple, likely.cells[:, 1:].tolist()), likely.chances.tolist(), strict=True))
    for wanted in (count, count * _PATHS_PER_READING):
        readings: dict[frozenset[Entity], Reading] = {}
        paths = sentence.decoder.paths(sentence.scores, wanted)
        for spans, log_odds in paths:
            chances = np.array([chance_of.get(tuple(span), 0.0) for span in spans.tolist()])
            cells = np.column_stack([np.zeros(len(spans), np.int64), spans])
            entities = [entity for _, entity in prediction.entities(sentence, Spans(cells, chances))]
            readings.setdefault(frozenset(entities), Reading(entities, float(log_odds)))
        if len(readings) >= count or len(paths) < wanted:
            break
    return list(readings.values())[:count]


def _entities(choices: Any) -> Iterator[Entity]:
    while choices is not None:
        choice, choices = choices
        yield from choice.entities
