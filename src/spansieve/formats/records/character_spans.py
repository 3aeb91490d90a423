"""Records with a text and character offsets: spansieve's own, and those of doccano, Prodigy and spaCy."""

from collections.abc import Iterator, Mapping
from typing import Any

from spansieve.core.document import Document, Range
from spansieve.core.errors import InputError, quote
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.marks import Mark, place_marks
from spansieve.formats.common.tag_values import parse_label
from spansieve.formats.records.annotators import agreed_marks
from spansieve.formats.records.fields import Record, as_integer, as_list, as_text, find_key, is_list, pick, rest
from spansieve.formats.records.native import RANGE_KEYS

SPAN_KEYS = ("entities", "spans", "label", "labels", "annotations", "ents", "entity_mentions", "mentions", "ner")
START_KEYS = ("start", "start_offset", "begin", "start_char", "char_start", "start_idx", "start_index")
END_KEYS = ("end", "end_offset", "end_char", "char_end", "end_idx", "end_index")
LABEL_KEYS = ("label", "type", "entity_type", "labels", "tag", "entity_group", "entity", "category")

_TEXT_KEYS = ("text", "content", "data", "sentence", "document", "body")


def text_key(record: Record, context: ReadContext) -> str | None:
    if context.options.text_column:
        return find_key(record, [context.options.text_column])
    if "text" in record:
        return "text"
    keys = (find_key(record, [name]) for name in _TEXT_KEYS)
    return next((key for key in keys if key and isinstance(record[key], str)), None)


def has_text(record: Record, context: ReadContext) -> bool:
    return text_key(record, context) is not None


def read_offsets(record: Record, line: int, context: ReadContext) -> Iterator[Document]:
    place, key = context.place(line), text_key(record, context) or "text"
    text = as_text(record[key], quote(key), place)
    span_key = "entities" if context.texts_only else _span_key(record, context)
    marks: list[Mark] | None = []
    if not context.texts_only:
        if record.get("answer") in ("reject", "ignore") and (span_key != "entities" or "_input_hash" in record):
            context.note("left_out", place, f"Prodigy's answer is {record['answer']!r}, so the record is left out.")
            return
        marks = _marks(record[span_key], line, context) if span_key else []
        annotator = pick(record, "_annotator_id", "_session_id", "annotator") if context.options.annotator else None
        if annotator is not None and marks is not None:  # these tools write a record for each annotator
            marks = agreed_marks({str(annotator): marks}, line, context)
        if span_key is None or not record[span_key]:
            note_unread_lists({k: v for k, v in record.items() if span_key is None or k in SPAN_KEYS}, place, context)
    if marks is None:
        return
    ranges: dict[str, Any] = {name: _ranges(record[name], name, place) for name in RANGE_KEYS if _has(record, name)}
    if (labels := record.get("annotated_labels")) is not None:
        ranges["annotated_labels"] = [as_text(x, "a label", place) for x in as_list(labels, "annotated_labels", place)]
    entities = place_marks(text, marks, context, record.get("id"))
    extra = rest(record, {key, span_key, *ranges})
    yield Document(text, entities, id=record.get("id"), extra=extra, source=context.name, lines=(line,), **ranges)


def parse_mark(span: Any, line: int, context: ReadContext) -> Mark:
    """Parse a span given as `[start, end, label]`, as `[label, start, end]` or as an object."""
    place = context.place(line)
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
        parse_label(label, line, context),
        line,
        quoted if isinstance(quoted, str) else None,
        score if type(score) in (int, float) else None,
    )


def _span_key(record: Record, context: ReadContext) -> str | None:
    """The key of the spans. Keys other than `entities` can hold something else, such as the class of the text."""
    if given := context.options.tag_column:
        if (key := find_key(record, [given])) is None:
            context.note_once("unread_key", context.name, f"some records lack {quote(given)}, and have no entities.")
        return key
    keys = [key for name in SPAN_KEYS if (key := find_key(record, [name]))]
    lists = [key for key in keys if is_list(record[key])]
    filled = [key for key in lists if record[key] and not isinstance(record[key][0], str | int | float)]
    if "entities" in record:
        return "entities"  # even if it is empty: `predict` passes the other keys through
    return next(iter(filled or [key for key in lists if not record[key]]), None)


def note_unread_lists(record: Record, place: str, context: ReadContext, of: Any = list | Mapping) -> None:
    """Note the lists that may hold annotation, in a record where none was found."""
    for key, value in record.items():
        if (
            key not in (*RANGE_KEYS, "tokens", "sents")
            and isinstance(value, list)
            and value
            and isinstance(value[0], of)
        ):
            message = f"{quote(key)} was not read. If it holds the entities, give it as --tag-column."
            context.note_once("unread_key", place, message)


def as_rows(spans: Any, place: str) -> list[Any]:
    """The spans of a record. `datasets` stores a list of objects as an object of lists."""
    columns = list(spans.values()) if isinstance(spans, Mapping) else []
    if columns and all(is_list(column) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(spans, values, strict=True)) for values in zip(*columns, strict=True)]
    return as_list(spans, "the list of entities", place)


def _marks(spans: Any, line: int, context: ReadContext) -> list[Mark] | None:
    by_annotator: dict[str, list[Mark]] = {}
    for span in as_rows(spans, context.place(line)):
        details = span if isinstance(span, Mapping) else {}
        if details.get("answer") in ("reject", "ignore"):
            context.note("left_out", context.place(line), f"the span {quote(span)} was not accepted, and is left out.")
        else:
            by_annotator.setdefault(str(details.get("user", "")), []).append(parse_mark(span, line, context))
    if set(by_annotator) <= {""}:
        return by_annotator.get("", [])
    return agreed_marks(by_annotator, line, context)


def _has(record: Record, name: str) -> bool:
    """Whether a key holds ranges. Other tools' `words` and `sentences` are strings or counts, and pass through."""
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
