"""Finds the reader or the writer of a file, among the formats that `options.reading.FORMATS` lists."""

from functools import cache
from importlib import import_module
from types import ModuleType

from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.format import Reader, Writer
from spansieve.formats.common.stream import InputStream
from spansieve.options.reading import FORMATS, READ_FORMATS

PLAIN_TEXT = "text"


def reader_of(name: str) -> Reader:
    reader: Reader = _module(name).READER
    return reader


def writer_of(name: str) -> Writer:
    writer: Writer = _module(name).WRITER
    return writer


def detect(stream: InputStream, context: ReadContext) -> str:
    """Name a file's format: by --format, by the content, by weaker signs, or else as plain text."""
    if context.options.format:
        return context.options.format
    for name in READ_FORMATS:
        reader = reader_of(name)
        if reader.looks_like(stream, context):
            if reader.is_also_text and context.texts_only:
                message = f"this is tagged as it stands, with its markup. For its texts alone, give --format {name}."
                context.note("unread_markup", stream.name, message)
                return PLAIN_TEXT
            return name
    for name in READ_FORMATS:
        if (may_be := reader_of(name).may_be) and may_be(stream, context):
            return name
    return PLAIN_TEXT


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"spansieve.formats.{FORMATS[name].module}")
