"""Spans that a caller forces or forbids."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spansieve.core.document import Document, Entity, Range
from spansieve.core.errors import InputError, quote, suggest
from spansieve.inference.decoders.base import Decoder, Permitted
from spansieve.text.layout import Layout

FORCED, FORBIDDEN = "forced_entities", "forbidden_entities"

LabelledRange = tuple[int, int, str | None]


class Query(NamedTuple):
    """A document to tag, with the character ranges that must, or must not, be entities."""

    document: Document
    forced: Sequence[LabelledRange] = ()
    forbidden: Sequence[LabelledRange] = ()


def checked_query(document: Document, forced: Any = None, forbidden: Any = None) -> Query:
    """Check constraints as a user gives them, and add those that the document's record has under its own keys."""
    if not (forced or forbidden or document.extra):
        return Query(document)
    return Query(
        document,
        *(
            [*_ranges(document, key, document.extra.get(key)), *_ranges(document, key, given)]
            for key, given in ((FORCED, forced), (FORBIDDEN, forbidden))
        ),
    )


class Constraints:
    """What a query, and the document's own words, permit in each sentence."""

    def __init__(self, query: Query, layout: Layout, labels: Sequence[str], decoder: Decoder) -> None:
        document = query.document
        self._layout, self._label_count, self._conflict = layout, len(labels) + 1, decoder.conflict
        self.forced: list[Entity] = []
        self._constrained: set[int] = set()
        if not (query.forced or query.forbidden or layout.continuations):  # nearly always
            return
        self.forced = self._forced(document, query.forced)
        # By word, so that each part of a long sentence looks only at its own.
        self._forced_at: dict[int, list[Range]] = defaultdict(list)
        for entity in self.forced:
            for word in range(*layout.touched(entity.start, entity.end)):
                self._forced_at[word].append((entity.start, entity.end))
        self._forbidden_at: dict[int, list[tuple[int, int | slice]]] = defaultdict(list)
        for start, end, label in query.forbidden:
            if label is not None and label not in labels:
                raise InputError(f"{document.place()}: the model has no label {quote(label)}. {suggest(label, labels)}")
            if span := layout.span(start, end):  # any other range could not be an entity anyway
                which = slice(1, None) if label is None else labels.index(label) + 1
                self._forbidden_at[span[0]].append((span[1], which))
        self._constrained = set(map(layout.sentence_of, self._forced_at.keys() | self._forbidden_at.keys()))

    def permitted(self, sentence: int, part: Range | None = None) -> Permitted | None:
        """Return the spans that a sentence may have, or those that start in a part of it; None if it is free."""
        if sentence in self._constrained or self._layout.continuations:
            return partial(self._mask, part or self._layout.sentences[sentence])
        return None

    def _mask(self, part: Range, width: int) -> NDArray[np.bool_]:
        layout, (first, last) = self._layout, part
        mask = np.ones((last - first, width, self._label_count), np.bool_)
        is_inner = np.array([word in layout.continuations for word in range(first, last + width)])
        ends = np.arange(last - first)[:, None] + np.arange(1, width + 1)
        mask[is_inner[: last - first, None] | is_inner[ends], 1:] = False
        for start in range(first, last):
            for end, which in self._forbidden_at.get(start, ()):
                if end - start <= width:
                    mask[start - first, end - start - 1, which] = False
        for forced in {each for word in range(first, last) for each in self._forced_at.get(word, ())}:
            low, high = layout.touched(*forced)
            for start in range(max(first, low - width + 1), min(high, last)):
                for end in range(max(start, low) + 1, min(start + width, last) + 1):
                    if self._conflict(layout.characters(start, end), forced):
                        mask[start - first, end - start - 1, 1:] = False
        return mask

    def _forced(self, document: Document, ranges: Sequence[LabelledRange]) -> list[Entity]:
        entities = set()
        for start, end, label in ranges:
            if not label:
                raise InputError(f"{document.place()}: the forced span {start}:{end} has no label. Give it one.")
            entities.add(Entity(start, end, document.text[start:end], label, 1.0))
        open_ranges: list[Range] = []
        for entity in sorted(entities):
            open_ranges = [(start, end) for start, end in open_ranges if end > entity.start]
            for start, end in open_ranges:
                if self._conflict((start, end), (entity.start, entity.end)):
                    raise InputError(
                        f"{document.place()}: the forced spans {start}:{end} and {entity.start}:{entity.end} overlap. "
                        "Force only one of them."
                    )
            open_ranges.append((entity.start, entity.end))
        return sorted(entities)


def _ranges(document: Document, key: str, given: Any) -> Iterator[LabelledRange]:
    for span in given if isinstance(given, list | tuple) else [given] if given else ():
        match _as_list(span):
            case [Integral() as start, Integral() as end, str() | None as label] if (
                0 <= int(start) < int(end) <= len(document.text)
            ):
                yield int(start), int(end), label
            case _:
                raise InputError(
                    f"{document.place()}: {key} has {quote(span)}. Give [start, end, label], "
                    f"with start before end and both within the text's {len(document.text)} characters."
                )


def _as_list(span: Any) -> list[Any]:
    if isinstance(span, Entity):
        return [span.start, span.end, span.label]
    if isinstance(span, Mapping):
        return [span.get("start"), span.get("end"), span.get("label")]
    return [*span, None][:3] if isinstance(span, list | tuple) and len(span) <= 3 else []
