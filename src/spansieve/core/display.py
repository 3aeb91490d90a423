"""Entities as HTML, which is how a notebook shows them."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from spansieve.core.escaping import for_html

if TYPE_CHECKING:
    from spansieve.core.document import Entity

_SHOWN_CHARACTERS, _SHOWN_TEXTS = 20_000, 50
_BLOCK = "white-space:pre-wrap;unicode-bidi:plaintext;text-align:start;line-height:2.1;margin:.4em 0"
_NOTE = "display:inline-block;margin:0 .35em;font-size:.7em;font-weight:600;line-height:1"


def to_html(text: str, entities: Iterable["Entity"]) -> str:
    shown = text[:_SHOWN_CHARACTERS]
    waiting = sorted((e for e in entities if e.end <= len(shown)), key=lambda e: (-e.start, e.end))
    edges = {0, len(shown), *(edge for entity in waiting for edge in (entity.start, entity.end))}
    parts: list[str] = []
    inside: list[Entity] = []
    for start, end in pairwise(sorted(edges)):
        while waiting and waiting[-1].start == start:
            inside.append(waiting.pop())
            parts.append(_opening(inside[-1]))
        parts.append(for_html(shown[start:end]))
        crossing = []  # closed with the entity around them, and opened again after it
        while any(entity.end == end for entity in inside):
            entity = inside.pop()
            parts.append(_note(entity) + "</mark>" if entity.end == end else "</mark>")
            crossing += [entity] * (entity.end > end)
        inside += reversed(crossing)
        parts += map(_opening, reversed(crossing))
    rest = f" <i>… and {len(text) - len(shown):,} more characters</i>" if len(text) > len(shown) else ""
    # The classes keep MathJax from reading the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{_BLOCK}">{"".join(parts)}{rest}</div>'


def _opening(entity: "Entity") -> str:
    hue = zlib.crc32(ascii(entity.label).encode()) % 360
    return f'<mark style="color:inherit;padding:.15em .25em;border-radius:.3em;background:hsla({hue},75%,55%,.28)">'


def _note(entity: "Entity") -> str:
    score = "" if entity.score is None else f" {entity.score:.2f}"
    return f'<span dir="ltr" style="{_NOTE}">{for_html(entity.label)}{score}</span>'


class Entities(list["Entity"]):
    """A list of entities that shows itself within its text."""

    def __init__(self, entities: Sequence["Entity"] = (), text: str = "") -> None:
        super().__init__(entities)
        self._text = text

    def _repr_html_(self) -> str:
        return to_html(self._text, self)


class EntitiesOfTexts(list[list["Entity"]]):
    def _repr_html_(self) -> str:
        shown = "".join(each._repr_html_() for each in self[:_SHOWN_TEXTS] if isinstance(each, Entities))
        return shown + (f"<i>… and {len(self) - _SHOWN_TEXTS:,} more texts</i>" if len(self) > _SHOWN_TEXTS else "")
