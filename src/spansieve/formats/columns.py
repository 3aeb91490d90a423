"""CoNLL-style files: a word a line, and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.tags import OUTSIDE
from spansieve.formats.layout import Row
from spansieve.formats.reading import Reading
from spansieve.formats.source import HEAD, Source
from spansieve.formats.tag_values import is_integer, parse_tag
from spansieve.formats.word_rows import METADATA, read_word_rows

MAX_LINE = 1_000_000

_SUFFIXES = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bmes")

# Not str.split: a no-break space or an ideographic space can be a word, or part of one.
SPACED = re.compile(r"[^ \t]+")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def sample_lines(source: Source) -> list[str]:
    """The first lines that could hold a word."""
    head = source.head()
    lines = re.split(r"[\r\n]+", head)[: -1 if len(head) >= HEAD else None]
    return [line for line in lines if line.strip() and not line.startswith("#")][:500]


def given_separator(reading: Reading) -> str | None:
    given = reading.options.separator
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given or "", given)
    if separator is not None and (len(separator) != 1 or separator in '\r\n"'):
        raise InputError(f"--separator is {quote(given)}. Give tab, space, or one character such as ';'.")
    return separator


def has_tag_column(rows: Sequence[Sequence[str]], reading: Reading) -> bool:
    """Whether most rows have a tag in one place. Prose has the odd `O` or `E-mail`, and must not pass."""
    rows = [cells for cells in rows if cells]
    widths = Counter(map(len, rows))
    for column in {-1, *range(min(max(widths, default=0), 12))}:
        values = [cells[column] for cells in rows if len(cells) > max(column, 1)]
        tags = [tag for tag in map(parse_tag, values) if tag]
        outside = tags.count(OUTSIDE)
        is_labelled = any(prefix in "BIS" and (label.isupper() or outside or column) for prefix, label in tags)
        is_regular = 2 * max(widths.values(), default=0) >= len(rows) and 2 * len(tags) >= len(rows)
        if len(rows) == 1:
            is_regular = is_regular and len(rows[0]) <= 4 and column == -1 and bool(tags) and tags[0][1].isupper()
        has_bare_labels = column == -1 and len(values) > 2 and 3 * outside >= len(rows) and len(widths) <= 2
        is_certain = is_labelled and (outside or column == -1 or widths[2] == len(rows))
        if (is_regular and is_certain) or has_bare_labels:
            return True
        if not reading.texts_only and tags and 2 * len(tags) >= len(rows) and min(widths) <= 4 and column == -1:
            return True
    return False


def looks_like_columns(source: Source, reading: Reading) -> bool:
    lines = sample_lines(source)
    if source.head().startswith(("-DOCSTART-", "# global.columns", "# newdoc", "# sent_id")):
        return True
    lines = lines or [line for line in source.head().splitlines() if not line.startswith("# ")]
    return any(has_tag_column([split_line(line, separator) for line in lines], reading) for separator in " \t")


def looks_like_untagged_columns(source: Source, reading: Reading) -> bool:
    """Where annotation is expected, these deserve an error that says what is missing."""
    options = reading.options
    if options.word_column or options.tag_column or source.suffix in _SUFFIXES:
        return True
    rows = [SPACED.findall(line) for line in sample_lines(source)]
    if reading.texts_only or len(rows) < 2 or len({len(cells) for cells in rows}) > 1:
        return False
    return len(rows) > 4 or all(is_integer(cells[-1]) or cells[-1].isupper() for cells in rows)


def read_columns(source: Source, reading: Reading) -> Iterator[Document]:
    separator = given_separator(reading) or _separator(sample_lines(source))
    rows: list[Row] = [
        (number, split_line(line, separator)) for number, line in enumerate(source.lines(MAX_LINE), start=1)
    ]
    if separator == "\t" and _is_quoted(source.suffix, rows):
        rows = [(number, [_unquoted(cell) for cell in cells]) for number, cells in rows]
    return read_word_rows(rows, reading)


def split_line(line: str, separator: str) -> list[str]:
    if line[:1] in ("#", "\ufeff"):
        line = line.lstrip("\ufeff") if line[1:2] not in (" ", "\t") else line  # files joined by `cat`
        if METADATA.fullmatch(line):
            return [line]
    if separator == " " or separator not in line.rstrip(" \t"):
        cells = SPACED.findall(line)
        return cells if len(cells) != 1 or cells[0].strip() else []
    cells = [cell.strip(" ") for cell in line.rstrip(" \t").split(separator)]
    return cells if any(cells) else []


def _separator(lines: Sequence[str]) -> str:
    tabbed = [line.strip(" \t").split("\t") for line in lines if "\t" in line.strip(" \t")]
    tags_have_spaces = sum(" O" in f"{cells[-1].strip()} "[-3:] for cells in tabbed)
    return "\t" if 2 * len(tabbed) > len(lines) and not tags_have_spaces else " "


def _is_quoted(suffix: str, rows: Sequence[Row]) -> bool:
    """Spreadsheets write the word `"` as four of them, where a CoNLL file has one."""
    quoted = {cell for _, cells in rows for cell in cells if '"' in cell}
    is_evident = any('""' in cell[1:-1] for cell in quoted) or '"O"' in quoted or suffix == ".tsv"
    return bool(quoted) and is_evident and all(map(_QUOTED.fullmatch, quoted))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
