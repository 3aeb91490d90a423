"""How good the probe is, whether more answers would help, and which answers it doubts: from one cross-validation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from spansieve.core.document import Document, Entity
from spansieve.evaluation import score
from spansieve.labelling.probe import Example, Probe, Reading
from spansieve.training.assessment import Assessment
from spansieve.training.splitting import folds_of
from spansieve.workflows.suspicion import Judged, ranked

FEWEST_ANSWERS = 8
_FOLDS, _HALVINGS = 4, 3
_FEWEST_ENTITIES = 25  # in the random passages, for advice
_LEVEL = 0.015  # of F1, for twice the answers
_UNSEEN = 0.005  # the probability of an entity that the probe did not consider
_DOUBTED_SHARE = 0.2  # of the passages. A young model disagrees with most, and is then mostly wrong


@dataclass(frozen=True)
class Progress:
    curve: list[dict[str, float]] = field(default_factory=list)
    f1_of_labels: dict[str, float] = field(default_factory=dict)
    doubts: list[dict[str, Any]] = field(default_factory=list)
    advice: str = "The curve starts after a few more answers."


def measuring(examples: Sequence[Example], probe: Probe) -> Iterator[Progress | None]:
    """Yield None after each fit, so that other work can go between, and at last the result.

    The examples are in the order in which they were answered. Only the random ones give the curve, since the chosen
    ones are harder than most text.
    """
    gold = [_document(each, each.spans, each.looked_for) for each in examples]
    folds = folds_of(gold, _FOLDS, seed=0) if any(each.entities for each in gold) else []
    sizes = sorted({len(examples) >> halvings for halvings in range(_HALVINGS + 1)} - {0, 1, 2})
    readings: dict[int, dict[int, Reading]] = {size: {} for size in sizes}
    for held in folds if len(folds) > 1 else ():
        for size in sizes:
            rest = [each for index, each in enumerate(examples[:size]) if index not in set(held)]
            fitted = probe.fitted(rest)
            readings[size] |= zip(held, fitted.read([examples[index].encoded for index in held]), strict=True)
            yield None
    if not (last := readings[len(examples)]):
        yield Progress()
        return
    found = {
        size: {i: _document(examples[i], each.entities) for i, each in own.items()} for size, own in readings.items()
    }
    random = [index for index in last if examples[index].is_random]
    entities, curve = sum(len(gold[index].entities) for index in random), []
    for size in sizes if entities else ():
        facts = Assessment([gold[index] for index in random], [found[size][index] for index in random]).facts()
        low, high = facts["dev_f1_interval"]
        curve.append({"answers": size, "f1": facts["dev_f1"], "low": low, "high": high})
    whole = score([gold[index] for index in last], list(found[len(examples)].values()))
    doubts = _doubts([(gold[index], found[len(examples)][index], reading) for index, reading in last.items()])
    yield Progress(curve, {label: each.f1 for label, each in whole.labels.items()}, doubts, _advice(curve, entities))


def _document(example: Example, spans: Sequence[Sequence[Any]], labels: Sequence[str] | None = None) -> Document:
    passage = example.encoded.passage
    entities = [Entity(start, end, passage.text[start:end], label) for start, end, label, *_ in spans]
    return Document(passage.text, entities, id=passage.id, annotated_labels=labels)


def _advice(curve: Sequence[dict[str, float]], entities: int) -> str:
    if entities < _FEWEST_ENTITIES or len(curve) < 2:
        return "Keep going: the random passages have too few entities yet to say when to stop."
    before, now = curve[-2:]
    gain, added = now["f1"] - before["f1"], now["answers"] - before["answers"]
    if gain >= _LEVEL:
        return f"Keep going: the last {added} answers added about {100 * gain:.0f} points."
    return f"The curve has levelled off: the last {added} answers added little. Review the doubts, and train."


def _doubts(judged: Sequence[tuple[Document, Document, Reading]]) -> list[dict[str, Any]]:
    """Give each passage's most suspect span, as `audit` ranks them."""
    judgements = []
    for gold, found, reading in judged:
        marginals = {(e.start, e.end, e.label): _UNSEEN for e in gold.entities}
        marginals |= {guess[:3]: guess.score for guess in reading.guesses}
        judgements.append(Judged(gold, list(found.entities), marginals))
    doubts: dict[str, dict[str, Any]] = {}
    for suspect in ranked(judgements):
        if suspect.score > 0 and suspect.kind != "doubtful":
            sides = {"given": suspect.given, "proposed": suspect.proposed}
            shown = {side: each and asdict(each) for side, each in sides.items()}
            doubts.setdefault(suspect.document.id, {"id": suspect.document.id, "text": suspect.document.text, **shown})
    return list(doubts.values())[: math.ceil(_DOUBTED_SHARE * len(judged))]
