"""CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal

from spansieve.core.document import MAX_CHARACTERS, Document
from spansieve.core.errors import InputError
from spansieve.formats.columns import MAX_LINE, given_separator, has_tag_column, read_columns
from spansieve.formats.layout import TEXT_NAMES, WORD_NAMES, Row, plain_name
from spansieve.formats.reading import Reading
from spansieve.formats.source import HEAD, Source
from spansieve.formats.tables import SAMPLE_ROWS, has_word_rows, read_text_rows
from spansieve.formats.tag_values import parse_tag
from spansieve.formats.word_rows import TITLE_ROWS, read_word_rows

WRITTEN_HEADER = ["document", "sentence", "word", "tag"]

_CELL_LINES = 20
_SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
# Spreadsheets run a cell that starts like this, and show it as text after an apostrophe.
_FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")


def looks_like_table(source: Source, reading: Reading) -> bool:
    if reading.options.text_column or _EXCEL_HINT.match(source.head()):
        return True
    separator = _separator(source, reading)
    rows = [cells for cells in _sample(source, separator) if any(cells)]
    widths = Counter(map(len, rows))
    if not rows or 2 * widths[1] > len(rows):
        return False
    names = [[plain_name(cell) for cell in cells if len(cell) < 30] for cells in rows[:TITLE_ROWS] if len(cells) > 1]
    has_header = any(name in WORD_NAMES for row in names for name in row)
    if has_word_rows(rows, reading):
        return separator != "\t" and (has_tag_column(rows, reading) or (has_header and len(widths) <= 2 < len(rows)))
    is_header = all(re.fullmatch(r"[\w#.-]*", cell) for cell in rows[0]) and len(widths) == 1 < len(rows)
    return is_header and any(plain_name(cell) in (*TEXT_NAMES, *WORD_NAMES) for cell in rows[0])


def is_named_table(source: Source, reading: Reading) -> bool:
    return source.suffix in (".csv", ".tsv") or reading.options.separator not in (None, "space", " ")


def read_delimited(source: Source, reading: Reading) -> Iterator[Document]:
    separator = _separator(source, reading)
    if not has_word_rows(_sample(source, separator), reading):
        return read_text_rows(_rows(source, separator), reading)
    if separator in "\t ":
        return read_columns(source, reading)
    hint_lines = int(bool(_EXCEL_HINT.match(source.head())))
    split = list(_word_rows(list(source.lines(MAX_LINE)), separator))[hint_lines:]
    width = max(Counter(len(cells) for _, cells in split if cells).most_common(1) or [(0, 0)])[0]
    rows = [(number, tuple(_with_separator_words(cells, width, separator))) for number, cells in split]
    if split and split[0][1][: len(WRITTEN_HEADER)] == WRITTEN_HEADER:
        rows = [(number, tuple(map(_unguarded, cells))) for number, cells in rows]
    return read_word_rows(rows, reading, expects_header=True)


def csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(f"'{cell}" if _FORMULA.match(str(cell)) else cell for cell in cells)
    return line.getvalue()


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _separator(source: Source, reading: Reading) -> str:
    if given := given_separator(reading):
        return given
    if hint := _EXCEL_HINT.match(source.head()):
        return hint[1]

    def evidence(separator: str) -> tuple[bool, bool, float]:
        rows = [cells for cells in _sample(source, separator) if any(cells)]
        known = {*WORD_NAMES, *TEXT_NAMES, plain_name(reading.options.text_column or "text")}
        is_named = any(plain_name(cell) in known for cells in rows[:TITLE_ROWS] if len(cells) > 1 for cell in cells)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        regularity = max(widths.values(), default=0) / max(len(rows), 1)
        return has_tag_column(rows, reading), is_named and regularity > 0.5, regularity

    best = max(_SEPARATORS, key=evidence)
    return best if any(evidence(best)) else "\t" if source.suffix == ".tsv" else ","


def _sample(source: Source, separator: str) -> list[list[str]]:
    """Line by line where that shows tags, since CoNLL files have bare quotation marks."""
    head = source.head()[: 1 << 16]
    lines = [line for line in re.split(r"\r\n|\r|\n", head) if not line.startswith("# ")][:SAMPLE_ROWS]
    if not any(line.count('"') % 2 and len(line.split()) > 8 for line in lines):
        return [_cells(line, separator) for line in lines]
    return list(islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator), SAMPLE_ROWS))


def _word_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Line by line, so that a bare quotation mark among the words cannot swallow the lines after it."""
    index = 0
    while index < len(lines):
        cells, used = _cells(lines[index], separator), 1
        # A cell runs on over a line break, unless the line is whole as it stands.
        if lines[index].count('"') % 2 and not (
            cells and ('"' in cells or parse_tag(cells[-1])) and any(map(parse_tag, cells))
        ):
            reader = csv.reader(
                (f"{line}\n" for line in lines[index : index + _CELL_LINES]), delimiter=separator, strict=True
            )
            with suppress(csv.Error):
                cells, used = next(reader), reader.line_num
        yield index + 1, cells
        index += used


def _cells(line: str, separator: str) -> list[str]:
    if line.startswith("# ") and separator not in line:
        return [line]
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    cells = [cell.strip(" \t") for cell in cells]
    return cells if any(cells) else []


def _with_separator_words(cells: list[str], width: int, separator: str) -> list[str]:
    """In `,,O` the word is a comma that nobody quoted."""
    for index in range(len(cells) - 3, -1, -1) if width < len(cells) <= 2 * width else ():
        if len(cells) > width and cells[index : index + 2] == ["", ""] and any(cells[index + 2 :]):
            cells[index : index + 2] = [separator]
    return cells


def _rows(source: Source, separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    # In a TSV file, quotation marks are ordinary text unless they are used as a spreadsheet would.
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL
    if separator == "\t":
        try:
            list(csv.reader(io.StringIO(source.head(), newline=""), delimiter=separator, strict=True))
        except csv.Error as error:
            quoting = (
                csv.QUOTE_MINIMAL if "end of data" in str(error) and len(source.head()) >= HEAD else csv.QUOTE_NONE
            )
    has_hint = bool(_EXCEL_HINT.match(source.head()))
    reader = csv.reader(source.lines(MAX_CHARACTERS, keep_ends=True), delimiter=separator, quoting=quoting, strict=True)
    line = 1
    try:
        for cells in reader:
            if line > 1 or not has_hint:
                yield line, tuple(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source.name}:{line}: not valid CSV ({error}). Close each quotation mark, and double those inside a text."
        ) from error
