"""Plain text: one document a file, or one a line."""

from collections.abc import Iterator

from spansieve.core.document import MAX_CHARACTERS, Document
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.encoding import not_text
from spansieve.formats.common.format import Reader
from spansieve.formats.common.stream import InputStream
from spansieve.formats.records.json import JSON_SUFFIXES


def wants_lines(stream: InputStream, context: ReadContext) -> bool:
    return context.options.lines and not context.options.text_column and stream.suffix not in JSON_SUFFIXES


def read_plain(stream: InputStream, context: ReadContext) -> Iterator[Document]:
    if stream.magic.count(0) * 100 > len(stream.magic) and stream.first_line().count("\0") > 1:
        raise not_text(stream.name)
    if context.options.lines:
        for number, line in enumerate(stream.lines(MAX_CHARACTERS), start=1):
            yield Document(line, source=stream.name, lines=(number,))
        return
    text = stream.text(MAX_CHARACTERS, "Split it into several documents; --lines makes one of each line.")
    if not context.texts_only and context.options.format is None:
        if not text.strip():
            return
        message = "no annotation was found, so the file was read as plain text. If that is wrong, give --format."
        context.note("plain_text", stream.name, message)
    yield Document(text, source=stream.name, lines=(1,))


READER = Reader(read_plain, wants_lines)
