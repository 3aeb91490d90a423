"""From spans of characters to entities, with the repairs that every format shares."""

from collections.abc import Iterable
from typing import NamedTuple

from spansieve.core.document import Entity
from spansieve.core.errors import quote
from spansieve.formats.reading import Reading


class Mark(NamedTuple):
    """A span of characters as the file has it. `quoted` is the text that the file says is there."""

    start: int
    end: int
    label: str
    line: int
    quoted: str | None = None
    score: float | None = None


def make_entities(text: str, marks: Iterable[Mark], reading: Reading, id: object = None) -> list[Entity]:
    """Trim white space from the edges, and merge repeats."""
    entities: dict[tuple[int, int, str], Entity] = {}
    record = "" if id is None else f" in record {quote(id)}"
    for start, end, label, line, _, score in marks:
        marked = text[start:end]
        trimmed = marked.strip()
        if not trimmed:
            message = f"the {quote(label)} entity at {start}:{end}{record} is only white space, and was left out."
            reading.note("blank_entity", reading.place(line), message)
            continue
        if trimmed != marked:
            message = f"the entity {quote(marked)}{record} has white space at an edge, and was trimmed."
            reading.note("trimmed_entity", reading.place(line), message)
            start += len(marked) - len(marked.lstrip())
        key = (start, start + len(trimmed), label)
        if key in entities:
            message = f"{quote(trimmed)}{record} is marked as {quote(label)} twice, and counts once."
            reading.note("repeated_entity", reading.place(line), message)
        else:
            entities[key] = Entity(start, start + len(trimmed), trimmed, label, score)
    return list(entities.values())
