"""brat's standoff format: a text in `name.txt`, and its entities in `name.ann`."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from spansieve.core.document import MAX_CHARACTERS, Document
from spansieve.core.errors import InputError, quote
from spansieve.formats.entities import Mark
from spansieve.formats.losses import Losses
from spansieve.formats.offsets import fits, place_marks
from spansieve.formats.reading import Reading
from spansieve.formats.source import Source

_ENTITY = re.compile(r"T\w*[ \t]+(\S+) +(\d{1,12} +\d{1,12}(?:; ?\d{1,12} +\d{1,12})*)(?:[\t ](.*))?", re.DOTALL)
_OTHER = re.compile(r"(?:[REAMN]\d+|#\d*|\*)\s")


def companion(path: Path | None, suffix: str) -> Path | None:
    """The other file of a pair."""
    if path is None:
        return None
    stem = Path(path.name.removesuffix(".gz")).stem
    names = (stem + spelling + packed for spelling in (suffix, suffix.upper()) for packed in ("", ".gz"))
    return next((other for name in names if (other := path.with_name(name)).is_file()), None)


def looks_like_brat(source: Source, reading: Reading) -> bool:
    if source.suffix == ".txt" and companion(source.path, ".ann"):
        return True
    return source.suffix == ".ann" or bool(re.match(r"T\d+\t\S+ \d+ \d+[\t;]", source.first_line()))


def read_brat(source: Source, reading: Reading) -> Iterator[Document]:
    if source.suffix == ".txt" and (annotation := companion(source.path, ".ann")):
        text_path, annotation_path = source.path, annotation
    else:
        text_path, annotation_path = companion(source.path, ".txt"), source.path or Path()
    if text_path is None or text_path == annotation_path:
        raise InputError(
            f"{source.name}: brat needs a .ann file and a .txt file of the same name. Put them side by side."
        )
    with Source(text_path, reading.options.encoding, reading.note) as text_source:
        text = text_source.text(MAX_CHARACTERS, "Split it into several documents.")
    reading.name = str(annotation_path)
    marks: list[Mark] = []
    if not reading.texts_only:
        with Source(annotation_path, reading.options.encoding, reading.note) as lines:
            marks = _realigned(text, list(_marks(lines, text, reading)), reading)
    id = Path(text_path.name.removesuffix(".gz")).stem
    yield Document(text, place_marks(text, marks, reading), id=id, source=str(text_path))


def annotation_text(document: Document, losses: Losses) -> Iterator[str]:
    losses.add_fields(document, "words", "sentences", "extra", "scores", "annotated_labels", "annotated_regions")
    for number, entity in enumerate(document.entities, start=1):
        label = "_".join(entity.label.split())
        if label != entity.label:
            losses.add("white space in labels, which became '_'", document.place(entity.start))
        # An annotation is one line, so brat gives an entity that spans lines as one fragment a line.
        fragments = list(re.finditer(r"[^\r\n]+", entity.text))
        ranges = ";".join(f"{entity.start + part.start()} {entity.start + part.end()}" for part in fragments)
        yield f"T{number}\t{label} {ranges}\t{' '.join(part[0] for part in fragments)}\n"


def _marks(source: Source, text: str, reading: Reading) -> Iterator[Mark]:
    for number, line in enumerate(source.lines(MAX_CHARACTERS), start=1):
        if found := _ENTITY.fullmatch(line.lstrip()):
            offsets = [int(offset) for offset in re.findall(r"\d+", found[2])]
            fragments = sorted(zip(offsets[::2], offsets[1::2], strict=True))
            has_gap = any(text[end:start].strip() for (_, end), (start, _) in pairwise(fragments))
            if has_gap:
                message = f"{quote(found[3])} is discontinuous, and became its covering span."
                reading.note("discontinuous_entity", reading.place(number), message)
            quoted = None if has_gap else (found[3] or "").strip() or None
            yield Mark(fragments[0][0], max(end for _, end in fragments), found[1], number, quoted)
        elif _OTHER.match(line):
            message = "relations, events, attributes and notes are not read; the triggers of events are entities."
            reading.note_once("not_a_span", reading.place(number), message)
        elif line.strip():
            raise InputError(
                f"{reading.place(number)}: {quote(line)} is not a line of brat. "
                "Write an entity as T1, a tab, 'LABEL start end', a tab, and its text."
            )


def _realigned(text: str, marks: list[Mark], reading: Reading) -> list[Mark]:
    """Editors and git change line ends and byte-order marks after annotation. The quoted texts show when."""
    if all(fits(text, mark) for mark in marks) or not any(mark.quoted for mark in marks):
        return marks
    ends = [found.start() for found in re.finditer("\n", text)]
    pairs = [found.start() - index for index, found in enumerate(re.finditer("\r\n", text))]
    longer = [] if pairs else [end + index for index, end in enumerate(ends)]
    for cause, shift, places, step in (
        ("count CRLF as one character", 0, pairs, 1),
        ("count line ends as CRLF", 0, longer, -1),
        ("count a byte-order mark", -1, [], 0),
    ):
        moved = [
            mark._replace(
                start=mark.start + shift + step * bisect_left(places, mark.start),
                end=mark.end + shift + step * bisect_left(places, mark.end),
            )
            for mark in marks
        ]
        if all(fits(text, mark) for mark in moved):
            reading.note("moved_offsets", reading.name, f"the offsets {cause}, and were moved to fit the text.")
            return moved
    return marks
