"""Prediction speed and F1 of spansieve and its peers, on the same raw sentences under one scorer.

python -m benchmarks.prediction CONLL_FILE --student DIR --work DIR [--every N] [--span-marker PYTHON]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.typed import typed_sentences
from spansieve import Document, Entity
from spansieve.evaluation import score
from spansieve.options.training import FAST_ENCODER

TAGGER = "dslim/bert-base-NER"
SPAN_MARKER_EVERY = 10  # it would take longer on all the sentences than the others together


def export(model: str, out: Path, *flags: str) -> str:
    if not out.exists():
        command = [sys.executable, "-m", "spansieve", "export", model, "--out", out, *flags]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return str(out)


def measure(system: str, model: str, gold: list[Document], work: Path, python: str) -> dict[str, Any]:
    (work / "texts.json").write_text(json.dumps([document.text for document in gold]))
    command = [python, Path(__file__).with_name("systems.py"), system, model, work / "texts.json", work / "result.json"]
    began = time.time()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        sys.exit(f"{system} failed on {model}")
    result = json.loads((work / "result.json").read_text())
    speed = count_words(gold) / result["seconds"]
    return result | {"speed": speed, "start": result["answered_at"] - began, "megabytes": usage.ru_maxrss / 1024}


def count_words(gold: list[Document]) -> int:
    return sum(document.extra["words"] for document in gold)


def f1(gold: list[Document], entities: list[list[tuple[int, int, str]]]) -> float:
    predicted = (
        Document(each.text, [Entity(start, end, each.text[start:end], label) for start, end, label in found])
        for each, found in zip(gold, entities, strict=True)
    )
    return 100 * score(gold, predicted).f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--student", required=True, help="a model on MiniLM-L6")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the exports, which are made once")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--span-marker", help="the Python of an environment with span_marker")
    arguments = parser.parse_args()
    work, student = arguments.work, arguments.student
    gold = list(typed_sentences(arguments.corpus))[:: arguments.every]
    work.mkdir(parents=True, exist_ok=True)
    small = export(student, work / "student-int8", "--int8")
    systems = {
        "pipeline, batch 8": ("pipeline", TAGGER),
        "pipeline, sorted, batch 16": ("pipeline-sorted", TAGGER),
        "the same weights, torch": ("spansieve", TAGGER),
        "the same weights, int8": ("spansieve", export(TAGGER, work / "tagger-int8", "--int8")),
        "student, torch": ("spansieve", student),
        "student, int8": ("spansieve", small),
        "student, int8, `--look-ahead 1`": ("spansieve-alone", small),
    }
    if arguments.span_marker:
        systems["SpanMarker, the student's encoder"] = ("span-marker", FAST_ENCODER)

    print(f"{len(gold):,} sentences, {count_words(gold):,} words\n")
    print("| System | Words a second | Ratio | F1 | One text, ms | Start, s | Memory, MB |\n" + "|---" * 7 + "|")
    reference = None
    for name, (system, model) in systems.items():
        if system == "span-marker":
            result, quality = (
                measure(system, model, gold[::SPAN_MARKER_EVERY], work, arguments.span_marker),
                "untrained",
            )
        else:
            result = measure(system, model, gold, work, sys.executable)
            quality = f"{f1(gold, result['entities']):.2f}"
        reference = reference or result["speed"]
        speed = f"{result['speed']:,.0f} | {result['speed'] / reference:.2f}×"
        costs = f"{1000 * result['latency']:.1f} | {result['start']:.1f} | {result['megabytes']:,.0f}"
        print(f"| {name} | {speed} | {quality} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
