"""Reading, checking and writing files of documents. `options.reading.FORMATS` lists the formats."""

from spansieve.formats.check import Report, check_documents, check_file
from spansieve.formats.common.stream import refusing_damage
from spansieve.formats.reading import (
    Data,
    read,
    read_annotated,
    read_for_correction,
    read_gold,
    read_gold_and_predicted,
    read_tagged,
    read_texts,
)
from spansieve.formats.records.native import to_json, to_line, to_record
from spansieve.formats.renaming import reading_together
from spansieve.formats.tables.csv import csv_line
from spansieve.formats.writing import write

__all__ = [
    "Data",
    "Report",
    "check_documents",
    "check_file",
    "csv_line",
    "read",
    "read_annotated",
    "read_for_correction",
    "read_gold",
    "read_gold_and_predicted",
    "read_tagged",
    "read_texts",
    "reading_together",
    "refusing_damage",
    "to_json",
    "to_line",
    "to_record",
    "write",
]
