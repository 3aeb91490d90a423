"""Entities in colour, for a terminal."""

from collections import defaultdict
from itertools import pairwise

from rich.text import Text

from spansieve.core.document import Document, Entity
from spansieve.core.escaping import for_terminal

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")


def highlight(document: Document, labels: tuple[str, ...]) -> Text:
    """Mark entities as `[Oslo LOC 0.99]`. The brackets keep nested entities, and output without colour, readable."""
    opening: dict[int, list[Entity]] = defaultdict(list)
    for entity in sorted(document.entities, key=lambda entity: -entity.end):
        opening[entity.start].append(entity)
    edges = {0, len(document.text), *opening, *(entity.end for entity in document.entities)}
    shown = Text()
    inside: list[Entity] = []
    for start, end in pairwise(sorted(edges)):
        for entity in opening[start]:
            shown.append("[", _colour(entity, labels))
            inside.append(entity)
        shown.append(for_terminal(document.text[start:end]), f"bold {_colour(inside[-1], labels)}" if inside else "")
        for entity in reversed(inside):
            if entity.end == end:
                shown.append(f" {for_terminal(entity.label)} {entity.score:.2f}]", _colour(entity, labels))
        inside = [entity for entity in inside if entity.end > end]
    return shown


def _colour(entity: Entity, labels: tuple[str, ...]) -> str:
    return _COLOURS[(labels.index(entity.label) if entity.label in labels else len(labels)) % len(_COLOURS)]
