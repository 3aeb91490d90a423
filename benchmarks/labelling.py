"""`spansieve label` with gold labels standing in for the person, through the command and its routes.

python -m benchmarks.labelling CORPORA [--seeds 3] [--pause 0.5] [--only NAME]

The pool is a corpus's text without its labels, and the figures are from its dev set. The baseline is a probe of random
passages with as many words. The person answers after `--pause` seconds.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any
from urllib.request import Request, urlopen

import spansieve
from benchmarks import typed
from spansieve import Document, Entity
from spansieve.labelling.passages import Passage
from spansieve.models.hardware import choose_hardware
from spansieve.options.training import FAST_ENCODER
from spansieve.training.corpus import Corpus, labels_of
from spansieve.training.first_weights import FirstWeights
from spansieve.training.fitting import fit
from spansieve.training.job import make_job
from spansieve.training.planning import make_plan

EXAMPLE = Path(spansieve.__file__).with_name("example")
ANSWERS, BASELINES, FIRST_GUESSES = 100, 3, 100
COLUMNS = ("First passage, s", "Later, 90%, s", "First F1", "F1", "Random", "Edits saved, %", "Interval", "Holds")


def pools(corpora: Path) -> Iterator[tuple[str, list[Document], list[Document]]]:
    """CrossNER's 100 training sentences would leave nothing to choose, so its test set is in the pool too."""

    def read(*names: str) -> list[Document]:
        return [each for name in names for each in typed.typed_sentences(str(corpora / name))]

    yield "CrossNER AI", read("crossner_ai/train.txt", "crossner_ai/test.txt"), read("crossner_ai/dev.txt")
    yield "BC5CDR", read("bc5cdr/train.txt"), read("bc5cdr/dev.txt")[::5]
    train, dev, test = (list(spansieve.read(EXAMPLE / f"{part}.jsonl")) for part in ("train", "dev", "test"))
    yield "example", train, dev + test


@contextmanager
def page(texts: Sequence[str], labels: Sequence[str], work: Path) -> Iterator[Callable[..., Any]]:
    (work / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    arguments = ["label", work / "texts.jsonl", "--labels", ",".join(labels), "--out", work / "labels.jsonl"]
    command = [sys.executable, "-m", "spansieve", *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        address, _, token = process.stdout.readline().strip().partition("?token=")

        def ask(route: str, **body: Any) -> Any:
            data, headers = json.dumps(body).encode() if body else None, {"Authorization": f"Bearer {token}"}
            return json.loads(urlopen(Request(f"{address}api/{route}", data, headers)).read() or "null")

        try:
            yield ask
        finally:
            process.terminate()


def edits(gold: Sequence[Entity], shown: Sequence[dict[str, Any]]) -> int:
    """Adding, removing or relabelling a span is one edit."""
    wanted, given = {(e.start, e.end): e.label for e in gold}, {(e["start"], e["end"]): e["label"] for e in shown}
    return sum(wanted.get(place) != given.get(place) for place in wanted.keys() | given.keys())


def entities_of(view: dict[str, Any]) -> list[Entity]:
    return [Entity(e["start"], e["end"], view["text"][e["start"] : e["end"]], e["label"]) for e in view["entities"]]


class Probes:
    """What `train --probe` would give. The dev set's vectors are made once."""

    def __init__(self, labels: Sequence[str], dev: Sequence[Document]) -> None:
        self._job, self._dev = make_job({"encoder": FAST_ENCODER, "probe": True, "holdout": 0}), dev
        self._labels, self._first = labels, FirstWeights.load(self._job, labels, choose_hardware(self._job.hardware))
        self._names = self._first.names

    def f1(self, train: Sequence[Document]) -> float:
        plan = make_plan(self._job, Corpus(train, []), self._first)
        self._first.names = self._names[[self._labels.index(label) for label in plan.config.labels]]
        return 100 * fit(train, self._dev, plan.config, plan.recipe, init=self._first).assessment.evaluation.f1


def sitting(pool: Sequence[Document], probes: Probes, seed: int, pause: float) -> list[float]:
    rng, gold = random.Random(seed), {each.text: each for each in pool if len(each.text) <= 600}
    texts, answered, waits, made = rng.sample(sorted(gold), len(gold)), [], [], 0
    with tempfile.TemporaryDirectory() as work:
        began = time.perf_counter()
        with page(texts, labels_of(pool), Path(work)) as ask:
            view, first = ask("next"), time.perf_counter() - began
            while ask("state")["is_reading"]:
                time.sleep(0.1)
            some = [gold[text] for text in texts[:FIRST_GUESSES]]
            guessed = [Document(e.text, entities_of(ask(f"passage?id={Passage(e.text).id}"))) for e in some]
            for _ in range(ANSWERS):
                time.sleep(pause)
                answered.append(own := gold[view["text"]])
                made, began = made + edits(own.entities, view["entities"]), time.perf_counter()
                spans = [{"start": e.start, "end": e.end, "label": e.label} for e in own.entities]
                ask("answer", id=view["id"], entities=spans)
                view = ask("next")
                waits.append(time.perf_counter() - began)
            while (point := ask("state")["curve"][-1])["answers"] < ANSWERS:
                time.sleep(0.2)
    f1, words, baselines = probes.f1(answered), sum(len(each.text.split()) for each in answered), []
    for _ in range(BASELINES):
        drawn, left = [], words
        for text in rng.sample(texts, len(texts)):
            if left > 0:
                drawn.append(gold[text])
                left -= len(text.split())
        baselines.append(probes.f1(drawn))
    saved, (low, high) = 1 - made / sum(len(e.entities) for e in answered), (100 * point[k] for k in ("low", "high"))
    by_names = 100 * spansieve.score(some, guessed).f1
    return [
        first,
        quantiles(waits, n=10)[-1],
        by_names,
        f1,
        fmean(baselines),
        100 * saved,
        high - low,
        low <= f1 <= high,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--pause", type=float, default=0.5)
    parser.add_argument("--only")
    arguments, rows = parser.parse_args(), []
    print(f"| Corpus | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for name, pool, dev in (each for each in pools(arguments.corpora) if arguments.only in (None, each[0])):
        probes = Probes(labels_of(pool), dev)
        rows += (own := [sitting(pool, probes, seed, arguments.pause) for seed in range(arguments.seeds)])
        print(f"| {name} | {' | '.join(f'{fmean(each):.2f}' for each in zip(*own, strict=True))} |", flush=True)
    print(f"| Mean | {' | '.join(f'{fmean(each):.2f}' for each in zip(*rows, strict=True))} |")


if __name__ == "__main__":
    main()
