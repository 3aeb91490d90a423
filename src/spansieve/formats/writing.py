"""Writing documents in any format, and rows as a table, so that a failure leaves nothing half done."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError, import_extra, quote, suggest
from spansieve.core.escaping import encodable
from spansieve.core.files import suffix_of
from spansieve.core.guard import check_output
from spansieve.core.tags import SCHEMES
from spansieve.formats.common.format import writer_of
from spansieve.formats.common.output import Destination, Omissions, save
from spansieve.formats.tables.csv import csv_line
from spansieve.formats.tables.parquet import write_parquet
from spansieve.formats.tables.xlsx import write_sheet
from spansieve.options.reading import FORMATS, WRITTEN_FORMATS

_SCHEME_ALIASES = {"bio": "iob2", "iobes": "bioes", "biluo": "bilou", "ioe": "ioe2"}
_LIBRARIES = {".csv": "csv", ".xlsx": "openpyxl", ".parquet": "pyarrow.parquet"}
TABLE_SUFFIXES = tuple(_LIBRARIES)
ARROW_TYPES = {int: "int64", float: "double", bool: "bool", str: "string", date: "date32", datetime: "timestamp[us]"}


def write(
    documents: Iterable[Document],
    path: str | os.PathLike[str],
    *,
    to: str | None = None,
    scheme: str | None = None,
    keep_text: bool = False,
    overwrite: bool = True,
) -> None:
    """Write documents to a file, a folder for brat, or "-" for standard output, and warn of what it cannot hold.

    `to` is the format, which is otherwise chosen by the name of `path`. `scheme` chooses the tags of conll and csv,
    IOB2 by default. `keep_text` adds each sentence's exact text to conll, as a comment.
    It refuses to replace a file that `documents`, as `read` gave them, are still to come from, and without
    `overwrite` any file that would change.

        spansieve.write(spansieve.read("dev.jsonl"), "dev.conll")
    """
    path = Path(path)
    # An .ann file that exists is replaced together with its text. Beside a new one, brat's writer keeps the text.
    texts = [path.with_suffix(".txt")] if path.suffix == ".ann" and path.exists() else []
    check_output(path, [documents], flag="The output", also=texts)
    format = written_format(path, to)
    spelt = (scheme or "iob2").lower()
    tags = _chosen("--scheme", _SCHEME_ALIASES.get(spelt, spelt), SCHEMES)
    writer = writer_of(format)
    for flag, is_idle in (
        ("--keep-text", keep_text and not writer.takes_keep_text),
        ("--scheme", scheme and not writer.takes_scheme),
    ):
        if is_idle:
            raise InputError(f"{flag} does not apply to {format}. Leave it out, or give --to conll.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Create it first.")
    omissions = Omissions()
    writer.write(only_documents(documents), Destination(path, tags, keep_text, overwrite), omissions)
    omissions.warn(format)


def written_format(path: Path, to: str | None) -> str:
    if to is not None:
        return _chosen("--to", to.lower(), WRITTEN_FORMATS)
    suffix = ".jsonl" if str(path) == "-" else suffix_of(path)
    for name, format in FORMATS.items():
        if suffix in (format.written_as or ()):
            return name
    raise InputError(
        f"{path}: the name does not say which format to write. Give --to, one of: {', '.join(WRITTEN_FORMATS)}."
    )


def _chosen(flag: str, value: str, known: tuple[str, ...]) -> str:
    if value not in known:
        raise InputError(f"{flag} is {quote(value)}. {suggest(value, known)}")
    return value


def only_documents(documents: object) -> Iterator[Document]:
    remedy = "Give a list of Documents; `spansieve.read` makes them of files and records."
    if isinstance(documents, str) or not isinstance(documents, Iterable):
        raise InputError(f"The documents to write are {quote(documents)}. {remedy}")
    for number, document in enumerate(documents, start=1):
        if not isinstance(document, Document):
            raise InputError(f"Item {number} of the documents to write is {quote(document)}. {remedy}")
        yield document


def check_table(path: Path, flag: str) -> None:
    """Refuse, before any work, a table that could not be written."""
    if (library := _LIBRARIES.get(path.suffix.lower())) is None:
        raise InputError(f"{flag} is {path}. End its name in one of: {', '.join(TABLE_SUFFIXES)}.")
    import_extra(library, "tables", f"Writing {path}")


def write_rows(path: Path, columns: Mapping[str, type], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table, or CSV to "-". No table can hold half a surrogate pair, so that is spelt out."""
    names = list(map(encodable, columns))
    rows = ([encodable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    match path.suffix.lower():
        case ".xlsx":
            write_sheet(path, chain([names], rows))
        case ".parquet":
            arrow = import_extra("pyarrow", "tables", f"Writing {path}")
            schema = arrow.schema(zip(names, map(ARROW_TYPES.get, columns.values()), strict=True))
            write_parquet(path, schema, (dict(zip(names, row, strict=True)) for row in rows))
        case suffix:  # without the byte-order mark, Excel reads UTF-8 as a local encoding
            save(path, chain(["\ufeff" if suffix else "", csv_line(names)], map(csv_line, rows)))
