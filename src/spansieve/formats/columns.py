"""CoNLL-style files: a word a line, and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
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
    """Whether most rows have a tag in one place."""
    rows = [cells for cells in rows if cells]
    places = {-1, *range(min(max(map(len, rows), default=0), 12))}
    return bool(rows) and any(_is_tag_column(rows, column, reading.texts_only) for column in places)


def _is_tag_column(rows: Sequence[Sequence[str]], column: int, may_be_prose: bool) -> bool:
    """Prose has the odd `O`, `I-95` or `U-turn`, so where it is expected the evidence must be stronger."""
    values = Counter(cells[column] for cells in rows if len(cells) > max(column, 1))
    tags = {value: tag for value in values if (tag := parse_tag(value))}
    tagged, outside = (
        sum(values[value] for value in tags),
        sum(values[value] for value, (_, label) in tags.items() if not label),
    )
    labels = [label for _, label in tags.values() if label]
    width, regular = Counter(map(len, rows)).most_common(1)[0]
    if outside and labels:
        return 2 * tagged >= len(rows) + may_be_prose and (2 * regular >= len(rows) or tagged == len(rows))
    if labels:
        is_plausible = all(label.isupper() for label in labels) or (
            width == 2 and column != 0 and regular > may_be_prose
        )
        needed = len(rows) if may_be_prose else len(rows) / 2
        return is_plausible and tagged >= needed and all(label[0].isalpha() for label in labels)
    if may_be_prose:
        return column != 0 and regular == len(rows) > 3 and 2 * values["O"] > len(rows)
    return (column != 0 or width == 2) and 3 * values["O"] >= len(rows) and 2 * regular > len(rows) and width <= 12


def looks_like_columns(source: Source, reading: Reading) -> bool:
    lines = sample_lines(source)
    if source.head().startswith(("-DOCSTART-", "# global.columns", "# newdoc", "# sent_id", "# text = ")):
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
    split = cache(partial(split_line, separator=separator))  # most lines of a corpus are repeats
    rows: list[Row] = list(enumerate(map(split, source.lines(MAX_LINE)), start=1))
    if separator == "\t" and _is_quoted(source.suffix, rows):
        rows = [(number, tuple(map(_unquoted, cells))) for number, cells in rows]
    return read_word_rows(rows, reading)


def split_line(line: str, separator: str) -> tuple[str, ...]:
    if line.startswith(("\ufeff-DOCSTART-", "\ufeff# ")):
        line = line[1:]  # files that were joined by `cat`
    if line[:1] == "#" and METADATA.fullmatch(line):
        return (line,)
    if separator == " " or separator not in line.rstrip(" \t"):
        cells = SPACED.findall(line)
        if len(cells) == 1 and line[0] == " " and parse_tag(cells[0]):
            return "", cells[0]  # a space among the characters of a Chinese corpus
        return tuple(cells) if len(cells) != 1 or cells[0].strip() else ()
    cells = [cell.strip(" ") for cell in line.rstrip(" \t").split(separator)]
    return tuple(cells) if any(cells) else ()


def _separator(lines: Sequence[str]) -> str:
    tabbed = [line.rstrip(" \t").split("\t") for line in lines if "\t" in line.rstrip(" \t")]
    also_uses_spaces = 2 * sum(cells[-1].endswith(" O") for cells in tabbed) > len(tabbed)
    return "\t" if 2 * len(tabbed) > len(lines) and not also_uses_spaces else " "


def _is_quoted(suffix: str, rows: Sequence[Row]) -> bool:
    """Spreadsheets write the word `"` as four of them, where a CoNLL file has one."""
    quoted = {cell for _, cells in rows for cell in cells if '"' in cell}
    is_evident = any('""' in cell[1:-1] for cell in quoted) or '"O"' in quoted or suffix == ".tsv"
    return bool(quoted) and is_evident and all(map(_QUOTED.fullmatch, quoted))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
