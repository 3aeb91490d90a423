"""What `redact` masks with its defaults, beside Presidio with its own, and what it costs beside `predict`.

python -m benchmarks.redaction accuracy CORPORA [--model NAME] [--half tune|report] [--presidio]
python -m benchmarks.redaction cost CORPORA DIR [--model NAME]

CORPORA holds presidio_synth and gretel_finance. `--presidio` needs presidio-analyzer and spaCy's en_core_web_lg.
"""

import argparse
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import spansieve
from benchmarks.documents import measured
from spansieve import Document

CORPORA = ("presidio_synth", "gretel_finance")
# All other labels are direct identifiers: people, contacts, street addresses, numbers and codes, secrets, birth dates.
INDIRECT = {"GPE", "ORGANIZATION", "DATE_TIME", "TITLE", "AGE", "NRP", "date", "company", "time", "date_time"}

Hidden = list[bool]  # for each character of a text


def half_of(corpus: Path, half: str) -> list[Document]:
    """The rules were written from the even templates or documents, and the odd ones are for reporting."""
    documents = spansieve.read(corpus / "all.jsonl")
    return [each for each in documents if each.extra.get("template", each.id) % 2 == (half == "report")]


def ours(model: spansieve.Recognizer, texts: Sequence[str]) -> list[Hidden]:
    return [[each == "█" for each in masked] for masked in model.redact(texts, style="blocks")]


def presidio(texts: Sequence[str]) -> Iterator[Hidden]:
    import tldextract

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # or it would fetch a list
    from presidio_analyzer import AnalyzerEngine

    analyzer = AnalyzerEngine()
    for text in texts:
        found = analyzer.analyze(text, language="en")
        yield [any(each.start <= at < each.end for each in found) for at in range(len(text))]


def shares(documents: Sequence[Document], hidden: Sequence[Hidden], show: Callable[[str], None] = len) -> str:
    """An identifier is masked if all its letters and digits are. Another word is masked if any of it is."""
    direct, others = [], []
    for document, own in zip(documents, hidden, strict=True):
        text = document.text
        shown = "".join("█" if is_hidden else each for each, is_hidden in zip(text, own, strict=True))
        for entity in (each for each in document.entities if each.label not in INDIRECT):
            direct.append(not any(map(str.isalnum, shown[entity.start : entity.end])))
            if not direct[-1]:
                show(
                    f"missed {text[max(entity.start - 25, 0) : entity.end + 9]!r}: {shown[entity.start : entity.end]!r}"
                )
        for word in re.finditer(r"\w+", text):
            if not any(each.start < word.end() and word.start() < each.end for each in document.entities):
                others.append(any(own[word.start() : word.end()]))
    return f"{100 * sum(direct) / len(direct):.1f} ({100 * sum(others) / len(others):.1f})"


def accuracy(arguments: argparse.Namespace) -> None:
    model = spansieve.load(arguments.model)
    systems = {"spansieve": lambda texts: ours(model, texts)} | ({"Presidio": presidio} if arguments.presidio else {})
    print("| System | " + " | ".join(CORPORA) + " |\n|---|---|---|")
    for name, system in systems.items():
        halves = [half_of(arguments.corpora / corpus, arguments.half) for corpus in CORPORA]
        cells = [shares(half, list(system([each.text for each in half]))) for half in halves]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cost(arguments: argparse.Namespace) -> None:
    short, long = ([each.text for each in spansieve.read(arguments.corpora / name / "all.jsonl")] for name in CORPORA)
    shutil.rmtree(folder := arguments.folder, ignore_errors=True)
    (folder / "small").mkdir(parents=True)
    for number, text in enumerate(islice(cycle(short), 2000)):
        (folder / "small" / f"note{number:04}.txt").write_text(f"{text} ({number})")
    (folder / "large.txt").write_text("\n\n".join(islice(cycle(long), 2000))[:2_000_000])
    print("| Input | Command | Seconds | Peak MB |\n|---|---|---|---|")
    for name in ("small", "large.txt"):
        for _ in range(3 if name == "small" else 1):  # the disk's speed varies, and each small file is made durable
            for command, out in (("predict", "found.jsonl"), ("redact", f"masked-{name}")):
                seconds, megabytes = measured(command, arguments.model, folder / name, "--out", folder / out)
                print(f"| {name} | {command} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("accuracy", "cost"))
    parser.add_argument("corpora", type=Path)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--model", default="en")
    parser.add_argument("--half", choices=("tune", "report"), default="report")
    parser.add_argument("--presidio", action="store_true")
    arguments = parser.parse_args()
    {"accuracy": accuracy, "cost": cost}[arguments.what](arguments)


if __name__ == "__main__":
    main()
