"""The table of formats, and which of them a file is in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from spansieve.core.document import Document
from spansieve.formats import columns, json_values, plain, records
from spansieve.formats.reading import Reading
from spansieve.formats.source import Source


class Format(NamedTuple):
    name: str
    detect: Callable[[Source, Reading], bool]
    read: Callable[[Source, Reading], Iterator[Document]]


def _wants_lines(source: Source, reading: Reading) -> bool:
    return reading.options.lines


# In the order of trial. Those above `--lines` must not look past the first line of a stream.
FORMATS = [
    Format("json", json_values.looks_like_json, records.read_json),
    Format("text", _wants_lines, plain.read_plain),
    Format("conll", columns.looks_like_columns, columns.read_columns),
    Format("conll", columns.looks_like_untagged_columns, columns.read_columns),
    Format("text", lambda source, reading: True, plain.read_plain),
]


def detect(source: Source, reading: Reading) -> Format:
    if name := reading.options.format:
        return next(format for format in FORMATS if format.name == name)
    return next(format for format in FORMATS if format.detect(source, reading))
