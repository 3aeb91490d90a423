"""The ready models beside spaCy's `en_core_web_sm`, `_lg` and `_trf`, which must be importable.

python -m benchmarks.ready accuracy CORPORA [--part dev] [--cache DIR]
python -m benchmarks.ready robustness CORPORA [--part dev]
python -m benchmarks.ready speed CORPORA

spaCy has NER alone. For accuracy, `trf` runs as it did when it taught, in bfloat16; `--cache` keeps spaCy's answers.
"""

import argparse
import json
import os
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

import spansieve
from benchmarks import english, typed
from benchmarks.against_spacy import measure, typed_documents
from benchmarks.documents import measured
from benchmarks.english import Spans
from benchmarks.prediction.systems import SPACY_BATCHES, spacy_ner
from ready.teach import LABELS, load_teacher
from ready.variation import names
from spansieve import Document, Entity

OURS, THEIRS = ("en", "en-fast"), ("en_core_web_sm", "en_core_web_lg", "en_core_web_trf")
OTHER_LABELS = [label for label in LABELS if label not in english.COARSE]
GROUPS = {"Dates": ["DATE"], "Money": ["MONEY"], "All 13 other labels": OTHER_LABELS}
ROUNDS, BINS = 3, 10


def row(name: str, *cells: float) -> None:
    print(f"| {name} | {' | '.join(f'{cell:,.1f}' for cell in cells)} |", flush=True)


def answers(system: str, texts: Sequence[str], cache: Path | None = None) -> list[Spans]:
    if system in OURS:
        return [english.spans_of(each) for each in spansieve.load(system).annotate(texts)]
    if cache and cache.exists():
        return json.loads(cache.read_text())
    distinct = sorted(set(texts), key=len)
    if system == THEIRS[-1]:
        documents = load_teacher("cpu").pipe(distinct, batch_size=16)
        found = [[(e.start_char, e.end_char, e.label_) for e in each.ents] for each in documents]
    else:
        found = spacy_ner(system, 256)(distinct)
    found = list(map(dict(zip(distinct, found, strict=True)).get, texts))
    if cache:
        cache.write_text(json.dumps(found))
    return found


def accuracy(arguments: argparse.Namespace) -> None:
    corpora, found = english.sentences(arguments.corpora, arguments.part), {}
    texts = [each.text for own in corpora.values() for each in own]
    print(f"| System | {' | '.join(corpora)} | Mean | Agreement: {' | '.join(GROUPS)} |")
    for system in (*reversed(THEIRS), *arguments.ours):
        cache = arguments.cache and arguments.cache / f"{system}-{arguments.part}.json"
        found[system], agreements = answers(system, texts, cache), []
        in_turn = iter(found[system])
        scores = [english.f1(own, [next(in_turn) for _ in own]) for own in corpora.values()]
        for labels in GROUPS.values():
            kept = {label: label for label in labels}.get
            correct, *sizes = english.counts(texts, found[THEIRS[-1]], found[system], kept)
            agreements.append(200 * correct / sum(sizes))
        row(system, *scores, fmean(scores), *agreements)


def with_other_people(sentence: Document, people: tuple[list[str], list[str]], rng: random.Random) -> Document:
    """A name of one word becomes a surname or a forename, and any other becomes both."""
    text, entities, done = "", [], 0
    for entity in sentence.entities:
        text, name, done = text + sentence.text[done : entity.start], entity.text, entity.end
        if english.COARSE.get(entity.label) == "PER":
            name = " ".join(map(rng.choice, people)) if " " in name else rng.choice(rng.choice(people))
        entities.append(Entity(len(text), len(text) + len(name), name, entity.label))
        text += name
    return Document(text + sentence.text[done:], entities)


def robustness(arguments: argparse.Namespace) -> None:
    corpora, people = english.sentences(arguments.corpora, arguments.part), names(arguments.corpora, held_out=True)

    def in_case(change: Callable[[str], str]) -> Callable[[Document], Document]:
        return lambda each: typed.retyped(each, lambda text: "".join(change(c)[0] for c in text))

    def recall(gold: Sequence[Document], found: Sequence[Spans]) -> float:
        def of_people(label: str) -> str | None:
            return "PER" if english.COARSE.get(label) == "PER" else None

        correct, wanted, _ = english.counts([e.text for e in gold], map(english.spans_of, gold), found, of_people)
        return 100 * correct / wanted

    print("| System | F1 | Lower case | Capitals | Recall on people | With unseen names | Calibration error, % |")
    for system in arguments.ours:
        model, rng = spansieve.load(system), random.Random(0)
        changes = lambda each: each, in_case(str.lower), in_case(str.upper), lambda e: with_other_people(e, people, rng)  # noqa: B023
        golds = [[list(map(change, own)) for own in corpora.values()] for change in changes]
        found = [[list(model.annotate(own)) for own in each] for each in golds]

        def mean(score: Callable, number: int) -> float:
            pairs = zip(golds[number], found[number], strict=True)  # noqa: B023
            return fmean(score(gold, list(map(english.spans_of, own))) for gold, own in pairs)

        scored = sorted(english.scored(*([e for own in side[0] for e in own] for side in (golds, found))))
        bins = [scored[len(scored) * n // BINS : len(scored) * (n + 1) // BINS] for n in range(BINS)]
        error = fmean(abs(fmean(score - is_right for score, is_right in each)) for each in bins)
        row(system, *(mean(english.f1, n) for n in range(3)), mean(recall, 0), mean(recall, 3), 100 * error)


def speed(arguments: argparse.Namespace) -> None:
    """Each system has a new process in each round, and meets each text once. spaCy's best batch size counts."""
    path = arguments.corpora / "conll2003/test.txt"
    documents, sentences = typed_documents(path)[0], list(typed.typed_sentences(str(path)))
    ways = dict.fromkeys(OURS, ["spansieve-one-thread"] * ROUNDS)
    ways = {
        THEIRS[0]: [f"spacy-{size}" for size in SPACY_BATCHES],
        THEIRS[1]: ["spacy-64"],
        THEIRS[2]: ["spacy-16"],
    } | ways
    print("| System | Documents, words a second | Lone sentences |")
    for system, own in ways.items():
        cells, step = [], {THEIRS[2]: 20, "en": 3}.get(system, 1)
        for texts in (documents[::step], sentences[::step]):
            words = sum(len(each.text.split()) for each in texts)
            cells.append((median if system in OURS else max)(measure(way, system, texts, words)[0] for way in own))
        row(system, *cells)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    for system in OURS:
        starts = [
            measured("predict", system, "--text", "Ada Lovelace moved to Oslo.", "--out", os.devnull) for _ in range(5)
        ]
        print(f"{system}: a first answer in {median(seconds for seconds, _ in starts):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=("accuracy", "robustness", "speed"))
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--ours", nargs="*", choices=OURS, default=OURS)
    arguments = parser.parse_args()
    {"accuracy": accuracy, "robustness": robustness, "speed": speed}[arguments.check](arguments)


if __name__ == "__main__":
    main()
