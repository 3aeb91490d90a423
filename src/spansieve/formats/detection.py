"""The table of formats, and which of them a file is in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from spansieve.core.document import Document
from spansieve.formats import (
    brat,
    columns,
    delimited,
    json_values,
    parquet,
    pipes,
    plain,
    records,
    spacy_binary,
    workbook,
)
from spansieve.formats.reading import Reading
from spansieve.formats.source import Source


class Format(NamedTuple):
    name: str
    detect: Callable[[Source, Reading], bool]
    read: Callable[[Source, Reading], Iterator[Document]]


def _wants_lines(source: Source, reading: Reading) -> bool:
    return reading.options.lines and not reading.options.text_column and source.suffix not in json_values.SUFFIXES


# In the order of trial: by content first, then by name or by weaker signs.
# Those down to the first for JSON must not look past the first line, or a stream would be held up.
FORMATS = [
    Format("parquet", parquet.looks_like_parquet, parquet.read_parquet),
    Format("xlsx", workbook.looks_like_workbook, workbook.read_workbook),
    Format("spacy", spacy_binary.looks_like_spacy, spacy_binary.read_spacy),
    Format("text", _wants_lines, plain.read_plain),
    Format("brat", brat.looks_like_brat, brat.read_brat),
    Format("json", json_values.looks_like_json, records.read_json),
    Format("pipes", pipes.looks_like_pipes, pipes.read_pipes),
    Format("csv", delimited.looks_like_table, delimited.read_delimited),
    Format("conll", columns.looks_like_columns, columns.read_columns),
    Format("json", json_values.looks_like_damaged_json, records.read_json),
    Format("csv", delimited.is_named_table, delimited.read_delimited),
    Format("conll", columns.looks_like_untagged_columns, columns.read_columns),
    Format("text", lambda source, reading: True, plain.read_plain),
]


def detect(source: Source, reading: Reading) -> Format:
    if name := reading.options.format:
        return next(format for format in FORMATS if format.name == name)
    return next(format for format in FORMATS if format.detect(source, reading))
