"""English corpora as typed sentences, and F1 on people, organisations and places, whatever a system calls them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks import typed
from spansieve import Document

Spans = list[tuple[int, int, str]]

CORPORA = {"Web": "uner_en_ewt/{}.iob2", "WNUT": "wnut17/{}.txt", "CoNLL": "conll2003/{}.txt"}
COARSE = {
    **dict.fromkeys(("PERSON", "PER", "person"), "PER"),
    **dict.fromkeys(("ORG", "corporation", "group"), "ORG"),
    **dict.fromkeys(("GPE", "LOC", "FAC", "location"), "LOC"),
}
_NAME = re.compile(r"(?:(?i:the) )?(.+?)(?: ?['’][sS])?", re.DOTALL)


def sentences(corpora: Path, part: str) -> dict[str, list[Document]]:
    return {name: list(typed.typed_sentences(str(corpora / path.format(part)))) for name, path in CORPORA.items()}


def spans_of(document: Document) -> Spans:
    return [(entity.start, entity.end, entity.label) for entity in document.entities]


def trimmed(text: str, spans: Spans, label_of: Callable[[str], str | None] = COARSE.get) -> set[tuple[int, int, str]]:
    """Leave out a leading `the`, a trailing `'s`, and the spans to which `label_of` gives no label."""
    kept = ((_NAME.fullmatch(text, start, end), label_of(label)) for start, end, label in spans)
    return {(*name.span(1), label) for name, label in kept if name and label}


def counts(
    texts: Iterable[str], gold: Iterable[Spans], found: Iterable[Spans], label_of: Callable = COARSE.get
) -> tuple[int, int, int]:
    """Count the correct, the gold and the found entities."""
    pairs = [[trimmed(text, each, label_of) for each in both] for text, *both in zip(texts, gold, found, strict=True)]
    return sum(len(a & b) for a, b in pairs), sum(len(a) for a, _ in pairs), sum(len(b) for _, b in pairs)


def f1(gold: Sequence[Document], found: Iterable[Spans]) -> float:
    correct, wanted, given = counts((each.text for each in gold), map(spans_of, gold), found)
    return 200 * correct / (wanted + given)


def scored(gold: Iterable[Document], found: Iterable[Document]) -> Iterator[tuple[float, bool]]:
    """Yield the score of each person, organisation and place that was found, and whether it is right."""
    for sentence, own in zip(gold, found, strict=True):
        wanted = trimmed(sentence.text, spans_of(sentence))
        for entity in own.entities:
            for span in trimmed(sentence.text, [(entity.start, entity.end, entity.label)]):
                yield entity.score, span in wanted
