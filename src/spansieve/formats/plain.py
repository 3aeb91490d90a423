"""Plain text: one document a file, or one a line."""

from collections.abc import Iterator

from spansieve.core.document import MAX_CHARACTERS, Document
from spansieve.formats.reading import Reading
from spansieve.formats.source import Source


def read_plain(source: Source, reading: Reading) -> Iterator[Document]:
    if source.magic.count(0) * 100 > len(source.magic) and source.first_line().count("\0") > 1:
        raise source.not_text()
    if reading.options.lines:
        for number, line in enumerate(source.lines(MAX_CHARACTERS), start=1):
            yield Document(line, source=source.name, lines=(number,))
        return
    text = source.text(MAX_CHARACTERS, "Split it into several documents; --lines makes one of each line.")
    if not reading.texts_only and reading.options.format is None:
        if not text.strip():
            return
        message = "no annotation was found, so the file was read as plain text. If that is wrong, give --format."
        reading.note("plain_text", source.name, message)
    yield Document(text, source=source.name, lines=(1,))
