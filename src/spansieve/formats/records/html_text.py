"""The text of an HTML page, whose characters Label Studio counts in its `globalOffsets`."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from spansieve.formats.common.offsets import Mark, fits
from spansieve.formats.markup.elements import is_block, tokens


def visible_text(page: str, marks: Sequence[Mark]) -> tuple[str, list[Mark]]:
    """The text with a line break after each block, and the marks moved to match."""
    readings = [_reading(page, marks, counts_breaks) for counts_breaks in (True, False)]  # releases differ on <br>
    return max(readings, key=lambda reading: sum(fits(reading[0], mark) for mark in reading[1]))


def _reading(page: str, marks: Sequence[Mark], counts_breaks: bool) -> tuple[str, list[Mark]]:
    parts: list[str] = []
    added: list[int] = []  # the offsets at which a line break was put in
    count, has_ended = 0, False
    for token in tokens(page.replace("\r\n", "\n")):
        if token.kind == "text" or (token.name == "br" and counts_breaks):
            text = token.value if token.kind == "text" else "\n"
            if has_ended and parts and not (parts[-1][-1:].isspace() or text[:1].isspace()):
                parts.append("\n")
                added.append(count)
            parts.append(text)
            count, has_ended = count + len(text), False
        else:
            has_ended |= token.name == "br" or is_block(token.name)
    moved = [
        mark._replace(start=mark.start + bisect_right(added, mark.start), end=mark.end + bisect_left(added, mark.end))
        for mark in marks
    ]
    return "".join(parts), moved
