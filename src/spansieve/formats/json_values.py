"""The records of a JSON Lines file, a JSON array, or pretty-printed objects one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from spansieve.core.errors import InputError, quote
from spansieve.formats.reading import Reading
from spansieve.formats.source import Source

MAX_LINE = 50_000_000
MAX_FILE = 500_000_000
MAX_DEPTH = 100

SUFFIXES = (".json", ".jsonl", ".ndjson")
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
# Prose can start with a bracket too: "[1] Smith", "{laughs}", '["Yesterday"] is a song'.
_START = re.compile(r'\{\s*("[^"\n]*"\s*:|\'\w+\'\s*:|\})|\[\s*(\{\s*["}]|\[\s*["\[{]|\]\s*$)|\[\[\[\[')
_TUPLE = re.compile(r'\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*[{\[]')


def looks_like_json(source: Source, reading: Reading) -> bool:
    """Decided by the first line where possible, so that a stream is not held up."""
    first = source.first_line()
    if not first.startswith(("{", "[")):
        return False
    if re.search(r"\t(O|[BIESLUM]-[^\t\"]+)$", first):
        return False  # a word in a column file
    if _START.match(first) or _TUPLE.match(first):
        return True
    head = source.head().lstrip()
    return bool(_START.match(head) or _TUPLE.match(head))


def looks_like_damaged_json(source: Source, reading: Reading) -> bool:
    lines = [line for line in source.head().split("\n") if line.strip()]
    return (
        source.suffix in SUFFIXES or 2 * sum(bool(re.match(r'\s*\{"\w+":', line)) for line in lines) >= len(lines) > 0
    )


def json_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each record with the line that it starts on. JSON Lines are streamed."""
    first = source.first_line()
    is_array = first.startswith("[") and not _TUPLE.match(first)
    if is_array or (len(first) < 10_000 and first.endswith(("{", "[", ",", ":"))):
        yield from _values_of_text(source.text(MAX_FILE, "Save it as JSON Lines, one record a line."), source.name)
        return
    for number, line in enumerate(source.lines(MAX_LINE), start=1):
        position = _skip(line, int(line.startswith("\ufeff")))
        while position < len(line):
            value, position = _value(line, position, source.name, number)
            yield number, value


def _values_of_text(text: str, name: str) -> Iterator[tuple[int, Any]]:
    position, line, counted, in_array = _skip(text, 0), 1, 0, False
    while position < len(text):
        if not in_array and text[position] == "[" and not _TUPLE.match(text, position):
            position, in_array = _skip(text, position + 1), True
            continue
        if in_array and text[position] == "]":
            position, in_array = _skip(text, position + 1), False
            continue
        line, counted = line + text.count("\n", counted, position), position
        value, position = _value(text, position, name, 1)
        yield line, value
        if text.startswith(",", position):
            position = _skip(text, position + 1)
    if in_array:
        last = text.rstrip().count("\n") + 1
        raise InputError(f"{name}:{last}: the file ends before its closing ']'. It may be cut short; get a new copy.")


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _value(text: str, start: int, name: str, first_line: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
        if text.count("[", start, end) + text.count("{", start, end) <= MAX_DEPTH or not _is_too_deep(value):
            return value, _skip(text, end)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 30, error.pos - error.colno + 1) : error.pos + 30]
        raise InputError(
            f"{name}:{first_line + error.lineno - 1}: not valid JSON at column {error.colno}, near {quote(near)} "
            f"({error.msg.removesuffix(' at')}). Correct it; if the file is plain text, give --format text."
        ) from error
    except ValueError as error:
        line = first_line + text.count("\n", 0, start)
        raise InputError(f"{name}:{line}: a number has too many digits. Put it in quotation marks.") from error
    except RecursionError:
        pass
    line = first_line + text.count("\n", 0, start)
    raise InputError(f"{name}:{line}: the JSON is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (child for parent in level for child in (parent.values() if type(parent) is dict else parent))
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return False
    return True
