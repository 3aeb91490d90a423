"""Records with a text and character offsets: spansieve's own, and those of doccano, Prodigy and spaCy."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from spansieve.core.document import Document, Entity, Range
from spansieve.core.errors import InputError, quote
from spansieve.formats.annotators import agreed_marks
from spansieve.formats.entities import Mark
from spansieve.formats.fields import Record, as_integer, as_list, as_text, find_key, is_list, pick, rest
from spansieve.formats.offsets import place_marks
from spansieve.formats.reading import Reading
from spansieve.formats.tag_values import parse_label

SPAN_KEYS = ("entities", "spans", "label", "labels", "annotations", "ents", "entity_mentions", "mentions", "ner")
START_KEYS = ("start", "start_offset", "begin", "start_char", "char_start", "start_idx", "start_index")
END_KEYS = ("end", "end_offset", "end_char", "char_end", "end_idx", "end_index")
LABEL_KEYS = ("label", "type", "entity_type", "labels", "tag", "entity_group", "entity", "category")

_TEXT_KEYS = ("text", "content", "data", "sentence", "document", "body")
_RANGE_KEYS = ("words", "sentences", "annotated_regions")
# Lone surrogates cannot be encoded, the separators end a line for some readers, and controls can drive a terminal.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def to_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {} if document.id is None else {"id": document.id}
    record |= {"text": document.text, "entities": [_entity_record(entity) for entity in document.entities]}
    for name in _RANGE_KEYS:
        if (ranges := getattr(document, name)) is not None:
            record[name] = [list(pair) for pair in ranges]
    if document.annotated_labels is not None:
        record["annotated_labels"] = list(document.annotated_labels)
    return record | {key: value for key, value in document.extra.items() if key not in record}


def to_line(document: Document) -> str:
    """One line of JSON, without its newline."""
    return to_json(to_record(document))


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON that always encodes as UTF-8. What JSON lacks becomes a string, or null for NaN and infinity."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain, indent=indent)
    except ValueError:
        return to_json(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None), indent)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def text_key(record: Record, reading: Reading) -> str | None:
    if reading.options.text_column:
        return find_key(record, [reading.options.text_column])
    if "text" in record:
        return "text"
    keys = (find_key(record, [name]) for name in _TEXT_KEYS)
    return next((key for key in keys if key and isinstance(record[key], str)), None)


def has_text(record: Record, reading: Reading) -> bool:
    return text_key(record, reading) is not None


def read_offsets(record: Record, line: int, reading: Reading) -> Iterator[Document]:
    place, key = reading.place(line), text_key(record, reading) or "text"
    text = as_text(record[key], quote(key), place)
    span_key = "entities" if reading.texts_only else _span_key(record, reading)
    marks: list[Mark] | None = []
    if not reading.texts_only:
        if record.get("answer") in ("reject", "ignore") and (span_key != "entities" or "_input_hash" in record):
            reading.note("left_out", place, f"Prodigy's answer is {record['answer']!r}, so the record is left out.")
            return
        marks = _marks(record[span_key], line, reading) if span_key else []
        annotator = pick(record, "_annotator_id", "_session_id", "annotator") if reading.options.annotator else None
        if annotator is not None and marks is not None:  # these tools write a record for each annotator
            marks = agreed_marks({str(annotator): marks}, line, reading)
        if span_key is None or not record[span_key]:
            note_unread_lists({k: v for k, v in record.items() if span_key is None or k in SPAN_KEYS}, place, reading)
    if marks is None:
        return
    ranges: dict[str, Any] = {name: _ranges(record[name], name, place) for name in _RANGE_KEYS if _has(record, name)}
    if (labels := record.get("annotated_labels")) is not None:
        ranges["annotated_labels"] = [as_text(x, "a label", place) for x in as_list(labels, "annotated_labels", place)]
    entities = place_marks(text, marks, reading, record.get("id"))
    extra = rest(record, {key, span_key, *ranges})
    yield Document(text, entities, id=record.get("id"), extra=extra, source=reading.name, lines=(line,), **ranges)


def parse_mark(span: Any, line: int, reading: Reading) -> Mark:
    """`[start, end, label]`, `[label, start, end]`, or an object."""
    place = reading.place(line)
    quoted = score = None
    if isinstance(span, Mapping):
        start, end, label = pick(span, *START_KEYS), pick(span, *END_KEYS), pick(span, *LABEL_KEYS)
        quoted, score = span.get("text"), span.get("score")
    elif isinstance(span, list | tuple) and len(span) >= 3:
        is_label_first = isinstance(span[0], str) and not isinstance(span[2], str)
        start, end, label = (*span[1:3], span[0]) if is_label_first else span[:3]
    else:
        start = end = label = None
    if start is None or end is None or label is None:
        raise InputError(f'{place}: an entity is {quote(span)}. Give its "start", "end" and "label".')
    return Mark(
        as_integer(start, "an entity's start", place),
        as_integer(end, "an entity's end", place),
        parse_label(label, line, reading),
        line,
        quoted if isinstance(quoted, str) else None,
        score if type(score) in (int, float) else None,
    )


def _span_key(record: Record, reading: Reading) -> str | None:
    """Other keys than `entities` can also hold something else, such as the class of the whole text."""
    if given := reading.options.tag_column:
        if (key := find_key(record, [given])) is None:
            reading.note_once("unread_key", reading.name, f"some records lack {quote(given)}, and have no entities.")
        return key
    keys = [key for name in SPAN_KEYS if (key := find_key(record, [name]))]
    lists = [key for key in keys if is_list(record[key])]
    filled = [key for key in lists if record[key] and not isinstance(record[key][0], str | int | float)]
    if "entities" in record:
        return "entities"  # even if it is empty: `predict` passes the other keys through
    return next(iter(filled or [key for key in lists if not record[key]]), None)


def note_unread_lists(record: Record, place: str, reading: Reading, of: Any = list | Mapping) -> None:
    """For a record in which no annotation was found."""
    for key, value in record.items():
        if (
            key not in (*_RANGE_KEYS, "tokens", "sents")
            and isinstance(value, list)
            and value
            and isinstance(value[0], of)
        ):
            message = f"{quote(key)} was not read. If it holds the entities, give it as --tag-column."
            reading.note_once("unread_key", place, message)


def as_rows(spans: Any, place: str) -> list[Any]:
    """The spans of a record. `datasets` stores a list of objects as an object of lists."""
    columns = list(spans.values()) if isinstance(spans, Mapping) else []
    if columns and all(is_list(column) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(spans, values, strict=True)) for values in zip(*columns, strict=True)]
    return as_list(spans, "the list of entities", place)


def _marks(spans: Any, line: int, reading: Reading) -> list[Mark] | None:
    by_annotator: dict[str, list[Mark]] = {}
    for span in as_rows(spans, reading.place(line)):
        details = span if isinstance(span, Mapping) else {}
        if details.get("answer") in ("reject", "ignore"):
            reading.note("left_out", reading.place(line), f"the span {quote(span)} was not accepted, and is left out.")
        else:
            by_annotator.setdefault(str(details.get("user", "")), []).append(parse_mark(span, line, reading))
    if set(by_annotator) <= {""}:
        return by_annotator.get("", [])
    return agreed_marks(by_annotator, line, reading)


def _has(record: Record, name: str) -> bool:
    """Other tools use `words` and `sentences` for strings or counts, which pass through as unknown keys."""
    value = record.get(name)
    if name == "annotated_regions":
        return value is not None
    return isinstance(value, list | tuple) and not any(isinstance(item, str | Mapping) for item in value[:1])


def _ranges(value: Any, name: str, place: str) -> list[Range]:
    ranges = []
    for pair in as_list(value, name, place):
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"{place}: {name} has {quote(pair)}. Give pairs of [start, end].")
        ranges.append(
            (as_integer(pair[0], f"a start in {name}", place), as_integer(pair[1], f"an end in {name}", place))
        )
    return ranges


def _entity_record(entity: Entity) -> dict[str, Any]:
    record = {"start": entity.start, "end": entity.end, "text": entity.text, "label": entity.label}
    return record if entity.score is None else record | {"score": entity.score}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else str(value)
