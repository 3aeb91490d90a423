"""Excel workbooks."""

import datetime
import warnings
from collections.abc import Iterator
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError, import_extra, quote
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.format import Reader
from spansieve.formats.common.stream import InputStream, refusing_damage
from spansieve.formats.tables.column_layout import TEXT_NAMES, TableRow, plain_name
from spansieve.formats.tables.rows import SAMPLE_ROWS, has_word_rows, read_table
from spansieve.formats.tables.word_rows import TITLE_ROWS


def looks_like_workbook(stream: InputStream, context: ReadContext) -> bool:
    return stream.magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(stream: InputStream, context: ReadContext) -> Iterator[Document]:
    if stream.magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{stream.name}: this is an old or password-protected Office file. Save it as .xlsx or CSV.")
    openpyxl = import_extra("openpyxl", "tables", f"Reading {stream.name}")
    dates: dict[str, list[tuple[int, str]]] = {}
    with refusing_damage(stream.name, "an .xlsx workbook (unpack a zip archive first)"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other things that hold no data
        # A formula that was never computed has no value, and is most likely a word such as "=)".
        file = stream.binary()
        values, formulas = (openpyxl.load_workbook(file, read_only=True, data_only=only) for only in (True, False))
        sheets = {
            sheet.title: list(_rows(sheet, formulas[sheet.title], dates.setdefault(sheet.title, [])))
            for sheet in values.worksheets
        }
    name = _choose({name: rows for name, rows in sheets.items() if any(any(cells) for _, cells in rows)}, context)
    for line, shown in dates.get(name, ())[:1]:
        message = f"dates such as {quote(shown)} are read in this form, which may not be how they were typed."
        context.note("date_cell", context.place(line), message)
    return read_table(sheets.get(name, ()), context)


def _rows(values: Any, formulas: Any, dates: list[tuple[int, str]]) -> Iterator[TableRow]:
    values.reset_dimensions()  # some programs write wrong ones
    formulas.reset_dimensions()
    pairs = zip(values.iter_rows(values_only=True), formulas.iter_rows(values_only=True), strict=True)
    for number, (row, typed) in enumerate(pairs, start=1):
        cells = [formula if value is None else value for value, formula in zip(row, typed, strict=True)]
        dates += [(number, _text(cell)) for cell in cells if isinstance(cell, datetime.date | datetime.time)]
        while cells and cells[-1] is None:
            cells.pop()
        yield number, tuple(map(_text, cells))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value)


def _choose(sheets: dict[str, list[TableRow]], context: ReadContext) -> str:
    def has_data(rows: list[TableRow]) -> bool:
        sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
        wanted = [plain_name(context.options.text_column)] if context.options.text_column else TEXT_NAMES
        return has_word_rows(sample, context) or any(
            plain_name(c) in wanted for row in sample[:TITLE_ROWS] for c in row
        )

    names, given = list(sheets), context.options.sheet
    if given is not None:
        for number, name in enumerate(names, start=1):
            if given.casefold() == name.casefold() or (given == str(number) and given not in names):
                return name
        raise InputError(f"{context.name}: --sheet is {quote(given)}. Choose from: {', '.join(map(quote, names))}.")
    if len(names) <= 1:
        return "".join(names)
    usable = [name for name in names if has_data(sheets[name])]
    if len(usable) != 1:
        raise InputError(
            f"{context.name}: there are the sheets {', '.join(map(quote, names))}. Choose one with --sheet."
        )
    context.note("sheet", context.name, f"only the sheet {quote(usable[0])} was read. --sheet picks another.")
    return usable[0]


READER = Reader(read_workbook, looks_like_workbook)
