"""Excel workbooks."""

import datetime
import warnings
from collections.abc import Iterator
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError, import_extra, quote
from spansieve.formats.layout import TEXT_NAMES, Row, plain_name
from spansieve.formats.reading import Reading
from spansieve.formats.source import Source, refusing_damage
from spansieve.formats.tables import SAMPLE_ROWS, has_word_rows, read_table
from spansieve.formats.word_rows import TITLE_ROWS


def looks_like_workbook(source: Source, reading: Reading) -> bool:
    return source.magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(source: Source, reading: Reading) -> Iterator[Document]:
    if source.magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source.name}: this is an old or password-protected Office file. Save it as .xlsx or CSV.")
    openpyxl = import_extra("openpyxl", "tables", f"Reading {source.name}")
    dates: dict[str, list[tuple[int, str]]] = {}
    with refusing_damage(source.name, "an .xlsx workbook (unpack a zip archive first)"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other things that hold no data
        # A formula that was never computed has no value, and is most likely a word such as "=)".
        file = source.binary()
        values, formulas = (openpyxl.load_workbook(file, read_only=True, data_only=only) for only in (True, False))
        sheets = {
            sheet.title: list(_rows(sheet, formulas[sheet.title], dates.setdefault(sheet.title, [])))
            for sheet in values.worksheets
        }
    name = _choose({name: rows for name, rows in sheets.items() if any(any(cells) for _, cells in rows)}, reading)
    for line, shown in dates.get(name, ())[:1]:
        message = f"dates such as {quote(shown)} are read in this form, which may not be how they were typed."
        reading.note("date_cell", reading.place(line), message)
    return read_table(sheets.get(name, ()), reading)


def _rows(values: Any, formulas: Any, dates: list[tuple[int, str]]) -> Iterator[Row]:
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


def _choose(sheets: dict[str, list[Row]], reading: Reading) -> str:
    def has_data(rows: list[Row]) -> bool:
        sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
        wanted = [plain_name(reading.options.text_column)] if reading.options.text_column else TEXT_NAMES
        return has_word_rows(sample, reading) or any(
            plain_name(c) in wanted for row in sample[:TITLE_ROWS] for c in row
        )

    names, given = list(sheets), reading.options.sheet
    if given is not None:
        for number, name in enumerate(names, start=1):
            if given.casefold() == name.casefold() or (given == str(number) and given not in names):
                return name
        raise InputError(f"{reading.name}: --sheet is {quote(given)}. Choose from: {', '.join(map(quote, names))}.")
    if len(names) <= 1:
        return "".join(names)
    usable = [name for name in names if has_data(sheets[name])]
    if len(usable) != 1:
        raise InputError(
            f"{reading.name}: there are the sheets {', '.join(map(quote, names))}. Choose one with --sheet."
        )
    reading.note("sheet", reading.name, f"only the sheet {quote(usable[0])} was read. --sheet picks another.")
    return usable[0]
