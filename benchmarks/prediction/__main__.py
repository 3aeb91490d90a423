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
from spansieve.core.settings import FAST_ENCODER
from spansieve.evaluation import score

TAGGER = "dslim/bert-base-NER"


def export(model: str, out: Path, *flags: str) -> str:
    if not out.exists():
        command = [sys.executable, "-m", "spansieve", "export", model, "--out", out, *flags]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return str(out)


def measure(system: str, model: str, work: Path, python: str = sys.executable) -> dict[str, Any]:
    command = [python, Path(__file__).with_name("systems.py"), system, model, work / "texts.json", work / "result.json"]
    began = time.time()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        sys.exit(f"{system} failed on {model}")
    result = json.loads((work / "result.json").read_text())
    return result | {"start": result["answered_at"] - began, "megabytes": usage.ru_maxrss / 1024}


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
    words = sum(document.extra["words"] for document in gold)
    work.mkdir(parents=True, exist_ok=True)
    (work / "texts.json").write_text(json.dumps([document.text for document in gold]))
    small = export(student, work / "student-int8", "--int8")
    systems = {
        "pipeline, batch 8": ("pipeline", TAGGER, work),
        "pipeline, sorted, batch 16": ("pipeline-sorted", TAGGER, work),
        "the same weights, torch": ("spansieve", TAGGER, work),
        "the same weights, int8": ("spansieve", export(TAGGER, work / "tagger-int8", "--int8"), work),
        "student, torch": ("spansieve", student, work),
        "student, int8": ("spansieve", small, work),
        "student, int8, `--look-ahead 1`": ("spansieve-alone", small, work),
    }
    if arguments.span_marker:
        systems["SpanMarker, the student's encoder"] = ("span-marker", FAST_ENCODER, work, arguments.span_marker)

    print(f"{len(gold):,} sentences, {words:,} words\n")
    print("| System | Words a second | Ratio | F1 | One text, ms | Start, s | Memory, MB |\n" + "|---" * 7 + "|")
    reference = None
    for name, system in systems.items():
        result = measure(*system)
        reference = reference or result["seconds"]
        quality = "untrained" if system[0] == "span-marker" else f"{f1(gold, result['entities']):.1f}"
        speed = f"{words / result['seconds']:,.0f} | {reference / result['seconds']:.2f}×"
        costs = f"{1000 * result['latency']:.1f} | {result['start']:.1f} | {result['megabytes']:,.0f}"
        print(f"| {name} | {speed} | {quality} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
