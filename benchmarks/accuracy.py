"""Accuracy checks that need real corpora: calibration, nested and wide entities, and adding a type.

python -m benchmarks.accuracy CHECK TRAIN TEST --out DIR [--every N] [--precision P] [--threads N]

Each trains MiniLM-L6, with no starter, for three epochs on every Nth sentence of TRAIN, with a held-out dev set.
Runs resume.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import spansieve
from spansieve import Document, Entity, Recognizer
from spansieve.evaluation import score
from spansieve.options.training import FAST_ENCODER
from spansieve.text.excerpts import sentences_of

Train = Callable[..., Recognizer]
Documents = Sequence[Document]


def calibration_error(gold: Documents, predicted: Documents) -> float:
    """Expected calibration error over the predicted entities, in ten bins of equal count."""
    pairs = sorted(
        (entity.score, replace(entity, score=None) in truth.entities)
        for truth, found in zip(gold, predicted, strict=True)
        for entity in found.entities
    )
    bins = np.array_split(np.array(pairs, float), 10)
    return sum(len(each) * abs(each[:, 0].mean() - each[:, 1].mean()) for each in bins) / len(pairs)


def calibration(train: Train, data: Documents, test: Documents) -> None:
    predicted = list(train("default", data).annotate(test))
    error, result = calibration_error(test, predicted), score(test, predicted).micro
    print(f"F1 {100 * result.f1:.1f}; calibration error {error:.3f} over {result.predicted:,} entities")


def nested(train: Train, data: Documents, test: Documents) -> None:
    for name in ("flat", "nested"):
        print(f"{name}: {nested_scores(train(name, data, nested=name == 'nested'), test)}")


def nested_scores(model: Recognizer, test: Documents) -> str:
    def is_inner(document: Document, entity: Entity) -> bool:
        wider = (other for other in document.entities if len(other.text) > len(entity.text))
        return any(other.start <= entity.start and entity.end <= other.end for other in wider)

    predicted = list(model.annotate(test))
    inner = _recall(test, predicted, is_inner)
    outer = _recall(test, predicted, lambda document, entity: not is_inner(document, entity))
    return f"F1 {100 * score(test, predicted).f1:.1f}; recall on inner {inner}, on outer {outer}"


def wide(train: Train, data: Documents, test: Documents) -> None:
    predicted = list(train("wide", data).annotate(test))
    over = _recall(test, predicted, lambda _, entity: len(entity.text.split()) > 8)
    rest = _recall(test, predicted, lambda _, entity: len(entity.text.split()) <= 8)
    print(f"F1 {100 * score(test, predicted).f1:.1f}; recall over 8 words {over}, on the rest {rest}")


def new_type(train: Train, data: Documents, test: Documents) -> None:
    """Half the sentences teach all types but the rarest; the other half, labelled for it alone, adds it."""
    labels = [entity.label for document in data for entity in document.entities]
    new = min(sorted(set(labels)), key=labels.count)
    old = sorted(set(labels) - {new})
    before = train("old", _only(data[::2], old))
    after = train("new", _only(data[1::2], [new]), init="old")
    old_f1 = [100 * model.evaluate(_only(test, old), labels=old).f1 for model in (before, after)]
    new_f1 = 100 * after.evaluate(_only(test, [new]), labels=[new]).f1
    print(f"F1 on {', '.join(old)}: {old_f1[0]:.1f} before and {old_f1[1]:.1f} after; on {new}: {new_f1:.1f}")


def _only(documents: Documents, labels: Sequence[str]) -> list[Document]:
    return [replace(each, entities=[e for e in each.entities if e.label in labels]) for each in documents]


def _recall(gold: Documents, predicted: Documents, counts: Callable[[Document, Entity], bool]) -> str:
    hits = [
        entity in [replace(each, score=None) for each in found.entities]
        for document, found in zip(gold, predicted, strict=True)
        for entity in document.entities
        if counts(document, entity)
    ]
    return f"{100 * sum(hits) / len(hits):.1f} ({sum(hits):,} of {len(hits):,})"


def _train(out: Path, options: dict[str, Any], name: str, data: Documents, init: str = "", **more: Any) -> Recognizer:
    start = {"init": out / init} if init else {"encoder": FAST_ENCODER, "starter": "none"}
    return spansieve.train(data, out=out / name, epochs=3, resume=True, **start, **options, **more)


def main() -> None:
    checks = {check.__name__.replace("_", "-"): check for check in (calibration, nested, wide, new_type)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--precision")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    train = partial(_train, arguments.out, {"precision": arguments.precision, "threads": arguments.threads})
    data = sentences_of(list(spansieve.read(arguments.train)))[:: arguments.every]
    checks[arguments.check](train, data, list(spansieve.read(arguments.test)))


if __name__ == "__main__":
    main()
