"""A record's string with entities marked within it, such as MASSIVE's `annot_utt` beside its `utt`."""

from bisect import bisect_left

from spansieve.core.errors import InputError, quote
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.offsets import Mark
from spansieve.formats.markup.brackets import find_brackets, strip_brackets
from spansieve.formats.markup.elements import survey
from spansieve.formats.markup.xml import strip_elements


def has_marks(value: str) -> bool:
    return _has_brackets(value) or ("</" in value and bool(survey(value).entities()))


def repeats_text(value: str, text: str, context: ReadContext) -> bool:
    """Whether a string is the text again, with marks."""
    if len(value) <= len(text) or not has_marks(value):
        return False
    try:
        return _letters(_stripped(value, 0, context.silent())[0]) == _letters(text)
    except InputError:
        return False


def read_marked(value: str, text: str, line: int, context: ReadContext) -> tuple[str, list[Mark]]:
    """The text and its marks. The record's own text is kept where only its white space differs."""
    stripped, marks = _stripped(value, line, context)
    if stripped == text or value == text:
        return stripped, marks
    if _letters(stripped) != _letters(text):
        message = f"without its marks, {quote(value)} is not the text {quote(text)}, and was read in its place."
        context.note("text_mismatch", context.place(line), message)
        return stripped, marks
    own, wanted = ([at for at, each in enumerate(string) if not each.isspace()] for string in (stripped, text))
    return text, [
        mark._replace(start=wanted[bisect_left(own, mark.start)], end=wanted[bisect_left(own, mark.end - 1)] + 1)
        for mark in marks
        if mark.start < mark.end
    ]


def _has_brackets(value: str) -> bool:
    return ("[" in value or "<START" in value) and any(find_brackets(value))


def _stripped(value: str, line: int, context: ReadContext) -> tuple[str, list[Mark]]:
    is_xml = "</" in value and not _has_brackets(value)
    return strip_elements(value, line, context) if is_xml else strip_brackets(value, line, context)


def _letters(text: str) -> str:
    return "".join(text.split())
