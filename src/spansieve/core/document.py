"""Documents and their entities. Offsets count Unicode code points, and ends are exclusive."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from operator import index, itemgetter
from typing import Any

from spansieve.core.display import to_html
from spansieve.core.errors import InputError, quote

Range = tuple[int, int]

MAX_CHARACTERS = 20_000_000


@dataclass(frozen=True, slots=True, order=True)
class Entity:
    """A stretch of `text` with a `label`, from the character `start` to before `end`. Gold entities have no `score`.

    oslo = spansieve.Entity(13, 17, "Oslo", "LOC")
    """

    start: int
    end: int
    text: str
    label: str
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """A `text` with its `entities`, which are kept in text order and may overlap, and any `id`.

    `words` and `sentences` are character ranges, given only where the source fixed them.
    `annotated_labels` and `annotated_regions` say what was annotated; None means everything.
    `extra` holds the keys of the source record that spansieve does not know.
    `source` and `lines` (one line number a sentence, or one for the whole record) place it in messages.

        document = spansieve.Document("In Oslo.", [spansieve.Entity(3, 7, "Oslo", "LOC")])
    """

    text: str
    entities: Sequence[Entity] = ()
    _: KW_ONLY
    id: Any = None
    words: Sequence[Range] | None = None
    sentences: Sequence[Range] | None = None
    annotated_labels: Sequence[str] | None = None
    annotated_regions: Sequence[Range] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    source: str = field(default="", compare=False, repr=False)
    lines: Sequence[int] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"{self.place()}: the text is {quote(self.text)}. Give a string.")
        if len(self.text) > MAX_CHARACTERS:
            raise InputError(
                f"{self.place()}: the text has {len(self.text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it into several documents; --lines makes one of each line."
            )
        for name in ("words", "sentences", "annotated_regions"):
            ranges = getattr(self, name)
            if ranges is not None:
                object.__setattr__(self, name, self._checked_ranges(name, ranges))
        entities = list(self.entities)  # a generator gives them only once
        for entity in entities:
            self._check_entity(entity)
        object.__setattr__(self, "entities", tuple(sorted(entities, key=lambda e: (e.start, e.end, e.label))))
        if isinstance(self.annotated_labels, str):
            raise InputError(
                f"{self.place()}: annotated_labels is {quote(self.annotated_labels)}. "
                f"Give a list, such as {quote(self.annotated_labels.split(','))}."
            )
        if self.annotated_labels is not None:
            object.__setattr__(self, "annotated_labels", tuple(self.annotated_labels))

    def place(self, offset: int = 0) -> str:
        """Where to look for the character at `offset`, such as `train.conll:120`."""
        if not self.lines:
            record = "the document" if self.id is None else f"document {quote(self.id)}"
            return f"{self.source}, {record}" if self.source and self.id is not None else self.source or record
        line = self.lines[0]
        if self.sentences and len(self.sentences) == len(self.lines):
            line = self.lines[max(bisect_right(self.sentences, offset, key=itemgetter(0)) - 1, 0)]
        return f"{self.source}:{line}"

    def is_annotated(self, entity: Entity) -> bool:
        """Whether the annotation says anything about an entity of this label in this place."""
        if self.annotated_labels is not None and entity.label not in self.annotated_labels:
            return False
        regions = self.annotated_regions
        return regions is None or any(start < entity.end and entity.start < end for start, end in regions)

    def _repr_html_(self) -> str:
        return to_html(self.text, self.entities)

    def _checked_ranges(self, name: str, ranges: Iterable[Range]) -> tuple[Range, ...]:
        try:
            checked = tuple((index(start), index(end)) for start, end in ranges)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self.place()}: {name} is {quote(ranges)}. Give a list of (start, end) in characters."
            ) from error
        previous_end, size = 0, len(self.text)
        for start, end in checked:
            if not previous_end <= start < end <= size:
                raise InputError(
                    f"{self.place()}: {name} has the range [{start}, {end}]. Ranges must be in order, not empty, "
                    f"not overlapping, and within the text's {size} characters."
                )
            previous_end = end
        return checked

    def _check_entity(self, entity: object) -> None:
        if not isinstance(entity, Entity):
            raise InputError(f"{self.place()}: entities has {quote(entity)}. Give Entity(start, end, text, label).")
        if not 0 <= entity.start < entity.end <= len(self.text):
            problem = f"is empty or outside the text's {len(self.text)} characters"
        elif (found := self.text[entity.start : entity.end]) != entity.text:
            problem = f"says {quote(entity.text)} where the text has {quote(found)}"
        elif not entity.label:
            raise InputError(f"{self.place(entity.start)}: the entity {quote(entity.text)} has no label. Give it one.")
        else:
            return
        raise InputError(
            f"{self.place(entity.start)}: the entity at {entity.start}:{entity.end} {problem}. "
            "Offsets count Unicode code points, and ends are exclusive."
        )


def join_words(words: Iterable[str]) -> tuple[str, list[Range]]:
    """The text that words make with one space between them, and each word's range in it."""
    words = list(words)
    ranges, start = [], 0
    for word in words:
        ranges.append((start, start + len(word)))
        start += len(word) + 1
    return " ".join(words), ranges
