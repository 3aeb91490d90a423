"""Plain text: one document a file, or one a line."""

from collections.abc import Iterator

from spansieve.core.document import MAX_CHARACTERS, Document
from spansieve.core.errors import InputError
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.encoding import not_text
from spansieve.formats.common.format import Reader
from spansieve.formats.common.stream import InputStream
from spansieve.formats.markup.signs import Signs, signs_of_annotation
from spansieve.formats.records.json import JSON_SUFFIXES


def wants_lines(stream: InputStream, context: ReadContext) -> bool:
    return context.options.lines and not context.options.text_column and stream.suffix not in JSON_SUFFIXES


def refuse_binary(stream: InputStream) -> None:
    if stream.magic.count(0) * 100 > len(stream.magic) and stream.first_line().count("\0") > 1:
        raise not_text(stream.name)


def read_plain(stream: InputStream, context: ReadContext) -> Iterator[Document]:
    refuse_binary(stream)
    is_fallback = not context.texts_only and context.options.format is None
    if context.options.lines:
        if is_fallback and stream.path:  # looking ahead would hold up a pipe
            _refuse_annotated(stream.head(), context)
        for number, line in enumerate(stream.lines(MAX_CHARACTERS), start=1):
            yield Document(line, source=stream.name, lines=(number,))
        return
    text = stream.text(MAX_CHARACTERS, "Split it into several documents; --lines makes one of each line.")
    if is_fallback:
        if not text.strip():
            return
        signs = _refuse_annotated(text, context)
        message = "no annotation was found, so the file was read as plain text. " + (
            f"Line {signs.line} has {signs.seen}. If those give entities, {signs.remedy}."
            if signs
            else "If that is wrong, give --format."
        )
        context.note("plain_text", stream.name, message)
    yield Document(text, source=stream.name, lines=(1,))


def _refuse_annotated(text: str, context: ReadContext) -> Signs | None:
    """Refuse a text with sure signs of annotation, and give those that are doubtful."""
    if (signs := signs_of_annotation(text)) and signs.is_sure:
        raise InputError(
            f"{context.place(signs.line)}: this seems to be annotated, with {signs.seen}. "
            f"To read the entities, {signs.remedy}. If it is plain text, give --format text."
        )
    return signs


READER = Reader(read_plain, wants_lines)
