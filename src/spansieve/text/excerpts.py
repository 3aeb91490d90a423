"""Parts of a document, as documents of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from spansieve.core.document import Document, Range
from spansieve.text.layout import Layout, lay_out
from spansieve.text.splitter import Splitter


def sentences_of(documents: Sequence[Document]) -> list[Document]:
    """Each sentence as a document of its own."""
    return [part for document in documents for part, _ in divided(document, lay_out(document, Splitter()), 1)]


def divided(document: Document, layout: Layout, longest: int) -> Iterator[tuple[Document, int]]:
    """The document in runs of about `longest` sentences, each with its count. No cut goes through an entity."""
    if len(layout.sentences) <= longest:
        yield document, len(layout.sentences)
        return
    cuts = [(0, 0)]
    for sentence in range(longest, len(layout.sentences), longest):
        cut = layout.words[layout.sentences[sentence][0]][0]
        if not any(entity.start < cut < entity.end for entity in document.entities):
            cuts.append((sentence, cut))
    for (first, start), (last, end) in pairwise([*cuts, (len(layout.sentences), len(document.text))]):
        yield excerpt(document, start, end), last - first


def excerpt(document: Document, start: int, end: int) -> Document:
    def within(ranges: Sequence[Range] | None) -> list[Range] | None:
        if ranges is None:
            return None
        return [(max(a, start) - start, min(b, end) - start) for a, b in ranges if a < end and b > start]

    lines = document.lines
    if document.sentences and len(document.sentences) == len(lines):
        lines = [line for (a, b), line in zip(document.sentences, lines, strict=True) if a < end and b > start]
    return replace(
        document,
        text=document.text[start:end],
        entities=[
            replace(e, start=e.start - start, end=e.end - start)
            for e in document.entities
            if start <= e.start and e.end <= end
        ],
        words=within(document.words),
        sentences=within(document.sentences),
        annotated_regions=within(document.annotated_regions),
        lines=lines,
    )
