"""CPU time and peak memory of `predict` with 200 labels and width 200, on hard input and on ordinary input of its size.

python -m benchmarks.many_labels ENCODER FOLDER [--models crf local] [--export] [--words 100000]

The models are trained briefly into FOLDER, and kept there. A tiny encoder shows the cost of all that follows it.
"""

import argparse
import os
import random
import subprocess
import sys
from itertools import product
from pathlib import Path

import spansieve
from spansieve import Document, Entity
from spansieve.options.models import MODELS

NAMES = ["".join(letters) for letters in product("BDFGHKLMNP", "aeiou", ("na", "lo", "ri", "mu"))]
FILLER = ["we", "met", "at", "the", "firm", "today", "and", "moved", "to", "it"]
COMMAND = [sys.executable, "-m", "spansieve"]


def make_model(encoder: str, folder: Path, kind: str, export: bool) -> Path:
    """Train in a process of its own, because a child's peak memory starts from its parent's size."""
    data, model, exported = folder / "train.jsonl", folder / kind, folder / f"{kind}-export"
    texts = {name: f"we met {name} today" for name in NAMES}
    spansieve.write([Document(text, [Entity(7, 11, name, name.upper())]) for name, text in texts.items()], data)
    if not model.exists():
        width = ["--max-width", "200"] if MODELS[kind].has_width_limit else []
        recipe = ["--epochs", "4", "--encoder-lr", "3e-3", "--head-lr", "1e-2", "--quiet", "--model", kind, *width]
        subprocess.run(
            [*COMMAND, "train", data, "--dev", data, "--out", model, "--encoder", encoder, *recipe], check=True
        )
    if export and not exported.exists():
        subprocess.run([*COMMAND, "export", model, "--out", exported, "--quiet"], stdout=sys.stderr, check=True)
    return exported if export else model


def text_of(words: int, sentence: int) -> str:
    choose = random.Random(0).choice
    drawn = [choose(NAMES if number % 10 == 0 else FILLER) for number in range(words)]
    return "\n\n".join(" ".join(drawn[first : first + sentence]) for first in range(0, words, sentence))


def measure(model: Path, text: str, *flags: str) -> str:
    (file := model.with_name(f"{model.name}.txt")).write_text(text, encoding="utf-8")
    process = subprocess.Popen([*COMMAND, "predict", model, file, "--threads", "1", *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    outcome = {0: "", 2: "refused after "}.get(os.waitstatus_to_exitcode(status), "failed after ")
    return f"{outcome}{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--export", action="store_true")
    parser.add_argument("--words", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=("long", "ordinary", "threshold"))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    words, short = arguments.words, text_of(7_500, 20)[:30_000]
    cases = {
        "long": {f"one sentence of {words:,} words": [text_of(words, words)]},
        "ordinary": {f"{words:,} words in sentences of 20": [text_of(words, 20)]},
        "threshold": {f"30 kB, --threshold {value}": [short, "--threshold", value] for value in ("0", "0.5")},
    }
    for kind in arguments.models:
        model = make_model(arguments.encoder, arguments.folder, kind, arguments.export)
        measure(model, "we met", "--threshold", "0")  # compiles the kernels
        for group in arguments.only or cases:
            for name, case in cases[group].items():
                print(f"{model.name}, {name}: {measure(model, *case)}", flush=True)


if __name__ == "__main__":
    main()
