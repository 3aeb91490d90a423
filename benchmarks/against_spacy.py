"""F1 against speed: from typed documents to entities with offsets, in CPU time on one core, in one run.

python -m benchmarks.against_spacy train CORPUS --out DIR [--language en] [--vectors NAME]
python -m benchmarks.against_spacy time TEST --spacy DIR --model NAME=FOLDER ... [--pipeline]

`train` fits spaCy's `efficiency` configuration, or with --vectors its `accuracy` one, on CORPUS/train.txt, until dev F1
has not improved for 1,600 steps. `time` gives each system a process of its own, which meets each document once.
spaCy runs with several batch sizes, and its fastest counts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import spansieve
from benchmarks import typed
from benchmarks.prediction.__main__ import TAGGER, f1
from benchmarks.prediction.systems import SPACY_BATCHES
from spansieve import Document

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


def typed_documents(path: Path) -> tuple[list[Document], int]:
    """Each document with a sentence a line, and the corpus's own count of words."""
    documents = list(spansieve.read(path))
    words = sum(len(each.words or ()) for each in documents)
    return [typed.joined(list(typed.sentences_of(each)), "\n") for each in documents], words


def train_spacy(arguments: argparse.Namespace) -> None:
    """spaCy learns from the text as it will meet it, cut by its own tokenizer."""
    import spacy
    from spacy.cli import init_config
    from spacy.cli.train import train

    nlp, out = spacy.blank(arguments.language), arguments.out
    out.mkdir(parents=True, exist_ok=True)
    for part in ("train", "dev"):
        docs = spacy.tokens.DocBin()
        for document in typed_documents(arguments.corpus / f"{part}.txt")[0]:
            doc = nlp.make_doc(document.text)
            spans = [doc.char_span(e.start, e.end, e.label, alignment_mode="expand") for e in document.entities]
            doc.ents = spacy.util.filter_spans(filter(None, spans))
            docs.add(doc)
        docs.to_disk(out / f"{part}.spacy")
    optimize = "accuracy" if arguments.vectors else "efficiency"
    init_config(lang=arguments.language, pipeline=["ner"], optimize=optimize).to_disk(out / "config.cfg")
    paths = {"train": str(out / "train.spacy"), "dev": str(out / "dev.spacy"), "vectors": arguments.vectors}
    train(out / "config.cfg", out, overrides={f"paths.{name}": path for name, path in paths.items()})


def measure(system: str, model: str, gold: list[Document], words: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as work:
        texts, result = Path(work, "texts.json"), Path(work, "result.json")
        texts.write_text(json.dumps([document.text for document in gold]))
        script = Path(__file__).with_name("prediction") / "systems.py"
        subprocess.run(
            [sys.executable, script, system, model, texts, result, "once"], check=True, env=os.environ | _ONE_THREAD
        )
        found = json.loads(result.read_text())
    return words / found["cpu_seconds"], f1(gold, found["entities"])


def time_systems(arguments: argparse.Namespace) -> None:
    systems = {f"spaCy, {each.name}": ("spacy", str(each / "model-best")) for each in arguments.spacy}
    for name, _, folder in (each.partition("=") for each in arguments.model):
        systems[name] = ("spansieve-one-thread", folder)
    systems[f"{name}, with a free network"] = ("spansieve-free-network", folder)
    if arguments.pipeline:
        systems["the sorted pipeline, BERT-base"] = ("pipeline-sorted", TAGGER)
    gold, words = typed_documents(arguments.test)
    print("| System | Words a second | Ratio | F1 |\n" + "|---" * 4 + "|")
    results: dict[str, tuple[float, float]] = {}
    for name, (system, model) in systems.items():
        ways = [f"spacy-{size}" for size in SPACY_BATCHES] if system == "spacy" else [system]
        speed, quality = results[name] = max(measure(way, model, gold, words) for way in ways)
        print(f"| {name} | {speed:,.0f} | {speed / next(iter(results.values()))[0]:.2f}× | {quality:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    (training := commands.add_parser("train")).set_defaults(run=train_spacy)
    training.add_argument("corpus", type=Path)
    training.add_argument("--out", type=Path, required=True)
    training.add_argument("--language", default="en")
    training.add_argument("--vectors", help="an installed spaCy model with word vectors")
    (timing := commands.add_parser("time")).set_defaults(run=time_systems)
    timing.add_argument("test", type=Path)
    timing.add_argument("--spacy", type=Path, action="append", required=True)
    timing.add_argument("--model", action="append", required=True, help="the last also runs with a free network")
    timing.add_argument("--pipeline", action="store_true")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
