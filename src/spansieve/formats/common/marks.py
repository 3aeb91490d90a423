"""From character offsets as a file gives them to entities, with the checks and repairs that all formats share."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from spansieve.core.document import Entity
from spansieve.core.errors import InputError, quote
from spansieve.formats.common.context import Evidence, ReadContext

_UNITS = {"utf-16": "UTF-16 units, as JavaScript and Java do", "utf-8": "UTF-8 bytes"}


class Mark(NamedTuple):
    """A span of characters as the file has it. `quoted` is the text that the file says is there."""

    start: int
    end: int
    label: str
    line: int
    quoted: str | None = None
    score: float | None = None


def make_entities(text: str, marks: Iterable[Mark], context: ReadContext, id: object = None) -> list[Entity]:
    """Make entities of marks that fit the text, trimming white space from their edges and merging repeats."""
    entities: dict[tuple[int, int, str], Entity] = {}
    record = "" if id is None else f" in record {quote(id)}"
    for start, end, label, line, _, score in marks:
        marked = text[start:end]
        trimmed = marked.strip()
        if not trimmed:
            message = f"the {quote(label)} entity at {start}:{end}{record} is only white space, and was left out."
            context.note("blank_entity", context.place(line), message)
            continue
        if trimmed != marked:
            message = f"the entity {quote(marked)}{record} has white space at an edge, and was trimmed."
            context.note("trimmed_entity", context.place(line), message)
            start += len(marked) - len(marked.lstrip())
        key = (start, start + len(trimmed), label)
        if key in entities:
            message = f"{quote(trimmed)}{record} is marked as {quote(label)} twice, and counts once."
            context.note("repeated_entity", context.place(line), message)
        else:
            entities[key] = Entity(start, start + len(trimmed), trimmed, label, score)
    return list(entities.values())


@dataclass
class _ShortEnds(Evidence):
    """Refuses a file whose ends seem inclusive. One entity that lacks its last letter is a slip; most are a habit."""

    spans: int = 0
    short: int = 0
    first_short_line: int = 0

    def conclude(self, context: ReadContext) -> None:
        if 2 * self.short > self.spans:
            place = context.place(self.first_short_line)
            message = (
                f"{self.short} of {self.spans} entities stop one character before the end of a word, so ends seem to "
                "be inclusive. Give --ends inclusive, or --ends exclusive to read them as they are."
            )
            if self.short > 1:
                raise InputError(f"{place}: {message}")
            context.note("inclusive_ends", place, message)


def place_marks(text: str, marks: Sequence[Mark], context: ReadContext, id: object = None) -> list[Entity]:
    """Check marks against their text, and make entities of them.

    This never guesses another way of counting, but names the one that would fit.
    """
    if not marks:
        return []
    options = context.options
    units, ends = options.offsets or "code-points", options.ends or "exclusive"
    placed = _converted(text, marks, units, ends)
    for mark, converted in zip(marks, placed, strict=True):
        if not fits(text, converted):
            raise InputError(f"{_misfit(text, mark, converted, context)} {_remedy(text, marks, units, ends)}")
    unconfirmed = [mark for mark in placed if mark.quoted is None]
    ragged = [mark for mark in unconfirmed if not is_clean(text, mark)]
    if ragged and options.offsets is None and not text.isascii():
        for other in _UNITS:
            shifted = _converted(text, marks, other, ends)
            is_evident = other == "utf-16" or sum(_cuts_word(text, mark.start) for mark in ragged) > 1
            if is_evident and all(is_clean(text, mark) for mark in shifted):
                raise InputError(
                    f"{context.place(ragged[0].line)}: the entity {quote(text[ragged[0].start : ragged[0].end])} is "
                    f"off its words, and the offsets seem to count {_UNITS[other]}. "
                    f"Give --offsets {other}, or --offsets code-points to read them as they are."
                )
    if options.ends is None:
        evidence = context.evidence(_ShortEnds)
        evidence.spans += len(placed)
        for mark in unconfirmed:
            if _cuts_word(text, mark.end) and not _cuts_word(text, mark.end + 1):
                evidence.short += 1
                evidence.first_short_line = evidence.first_short_line or mark.line
    return make_entities(text, placed, context, id)


def _converted(text: str, marks: Sequence[Mark], units: str, ends: str) -> Sequence[Mark]:
    if ends == "inclusive":
        marks = [mark._replace(end=mark.end + 1) for mark in marks]
    if units == "code-points" or text.isascii():
        return marks
    limits = (0xFFFF,) if units == "utf-16" else (0x7F, 0x7FF, 0xFFFF)
    starts = list(accumulate((1 + bisect_left(limits, ord(character)) for character in text), initial=0))

    def index(offset: int) -> int:
        found = bisect_left(starts, offset)
        return found if found < len(starts) and starts[found] == offset else -1

    return [mark._replace(start=index(mark.start), end=index(mark.end)) for mark in marks]


def fits(text: str, mark: Mark) -> bool:
    if not 0 <= mark.start < mark.end <= len(text):
        return False
    found = text[mark.start : mark.end]
    # Tools trim, fold or escape the white space in their copy of the text.
    return mark.quoted in (None, found) or found.split() == (mark.quoted or "").replace("\\n", " ").split()


def _cuts_word(text: str, offset: int) -> bool:
    """Whether an offset is inside a word. Scripts from Thai onwards often lack spaces, so they never say so."""
    pair = text[offset - 1 : offset + 1] if offset > 0 else ""
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u0e00"


def is_clean(text: str, mark: Mark) -> bool:
    """Whether a mark fits, and starts and ends with words."""
    if not fits(text, mark):
        return False
    is_padded = text[mark.start].isspace() or text[mark.end - 1].isspace()
    return not (is_padded or _cuts_word(text, mark.start) or _cuts_word(text, mark.end))


def _misfit(text: str, mark: Mark, converted: Mark, context: ReadContext) -> str:
    entity = f"{context.place(mark.line)}: the {quote(mark.label)} entity at {quote(mark.start)}:{quote(mark.end)}"
    if not 0 <= converted.start < converted.end <= len(text):
        return f"{entity} is empty, or does not fit the text's {len(text):,} characters."
    return f"{entity} says {quote(mark.quoted)} where the text has {quote(text[converted.start : converted.end])}."


def _remedy(text: str, marks: Sequence[Mark], units: str, ends: str) -> str:
    def all_fit(text: str, units: str, ends: str) -> bool:
        shifted = _converted(text, marks, units, ends)
        return all(fits(text, mark) and (mark.quoted is not None or is_clean(text, mark)) for mark in shifted)

    other_ends = "inclusive" if ends == "exclusive" else "exclusive"
    composed = unicodedata.normalize("NFC", text)
    if composed != text and all_fit(composed, units, ends):
        return "The offsets fit the text in Unicode's composed form, NFC. Normalise the text to that."
    for other in ("code-points", *_UNITS):
        if other != units and all_fit(text, other, ends):
            return f"The offsets seem to count {_UNITS.get(other, 'code points')}. Give --offsets {other}."
    if all_fit(text, units, other_ends):
        return f"The ends seem to be {other_ends}. Give --ends {other_ends}."
    return "Correct it: offsets count Unicode code points from 0, and ends are exclusive (see --offsets and --ends)."
