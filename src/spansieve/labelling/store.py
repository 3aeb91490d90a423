"""The answers, in the file that `--out` names, and beside it the labels and the skipped passages.

Each change replaces its file whole, so a kill at any moment leaves a file that `train` reads.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError, quote
from spansieve.core.files import write_text
from spansieve.formats import to_json
from spansieve.labelling.passages import Passage, Span
from spansieve.storage.integrity import read_versioned, versioned

AT_RANDOM, CHOSEN, LOOKED_UP, AS_GIVEN = "at random", "chosen", "looked up", "as given"  # why a passage was asked
_LONGEST_LABEL = 60


@dataclass(frozen=True, eq=False)
class Answer:
    record: Mapping[str, Any]  # a native one; keys that someone else added stay

    @classmethod
    def of(cls, passage: Passage, spans: Iterable[Span], asked: str, earlier: "Answer | None" = None) -> "Answer":
        text = passage.text
        entities = [{"start": a, "end": b, "text": text[a:b], "label": label} for a, b, label, _ in sorted(spans)]
        origin = {"asked": asked, "source_id": passage.document, "source_offset": passage.offset}
        if earlier is not None:
            origin = {key: value for key, value in earlier.record.items() if key != "annotated_labels"}
        return cls({"id": passage.id, "text": text, "entities": [], **origin} | {"entities": entities})

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.record["text"], self.record.get("source_id", ""), self.record.get("source_offset", 0))

    @cached_property
    def spans(self) -> list[Span]:
        return [Span(each["start"], each["end"], each["label"]) for each in self.record["entities"]]

    @cached_property
    def line(self) -> str:
        return to_json(self.record) + "\n"


def state_of(out: Path) -> Path:
    return out.with_name(f".{out.name}.state.json")


class Store:
    """Not for several threads at once. A change that cannot be written is not made in memory either."""

    def __init__(self, out: Path) -> None:
        self._out, self._seen = out, (0, 0)
        self.answers: Mapping[str, Answer] = {}
        state = read_versioned(state_of(out)) if state_of(out).exists() and out.exists() else {}
        self.labels: tuple[str, ...] = tuple(state.get("labels", ()))
        self.renamed: Mapping[str, str] = state.get("renamed", {})  # from the names in the command and the input
        self.skipped: frozenset[str] = frozenset(state.get("skipped", ()))
        self.reviewed: frozenset[str] = frozenset(state.get("reviewed", ()))
        self.refresh()

    def refresh(self) -> None:
        """Read the file if something else has changed it, such as an editor."""
        if self._out.exists() and self._seen != self._version():
            lines = enumerate(self._out.read_bytes().splitlines(), 1)
            answers = [_read(line, f"{self._out}:{number}") for number, line in lines if line.strip()]
            self.answers, self._seen = {each.passage.id: each for each in answers}, self._version()
            if len(self.answers) < len(answers):
                self._seen = (0, 0)
                raise InputError(f"{self._out} has two answers for one text. Delete one of them.")
            used = (span.label for each in answers for span in each.spans)
            self.labels = tuple(dict.fromkeys([*self.labels, *used]))

    def put(self, answers: Iterable[Answer]) -> None:
        self.refresh()
        self._write({**self.answers, **{each.passage.id: each for each in answers}})

    def remove(self, id: str) -> None:
        self.refresh()
        self._write({other: each for other, each in self.answers.items() if other != id})

    def add_labels(self, names: Sequence[str]) -> None:
        """The answers so far did not look for them, and say so."""
        if new := [name for name in dict.fromkeys(map(checked_label, names)) if name not in self.labels]:
            self.refresh()
            records = (each.record for each in self.answers.values())
            self.put(
                [Answer({**each, "annotated_labels": each.get("annotated_labels", self.labels)}) for each in records]
            )
            self.note(labels=(*self.labels, *new))

    def rename(self, old: str, new: str) -> None:
        """A name that is taken merges the two."""
        if old not in self.labels:
            raise InputError(f"There is no label {quote(old)}.")
        new = checked_label(new)

        def changed(names: Iterable[str]) -> list[str]:
            return list(dict.fromkeys(new if name == old else name for name in names))

        def with_new_name(record: Mapping[str, Any]) -> Answer:
            entities = [each | {"label": changed([each["label"]])[0]} for each in record["entities"]]
            looked_for = {key: changed(record[key]) for key in record.keys() & {"annotated_labels"}}
            return Answer({**record, "entities": entities, **looked_for})

        self.refresh()
        self.put([with_new_name(each.record) for each in self.answers.values()])
        renamed = {old: new} | {first: changed([now])[0] for first, now in self.renamed.items()}
        self.note(labels=tuple(changed(self.labels)), renamed=renamed)

    def note(self, **changes: Any) -> None:
        """Change the labels, or the ids that are `skipped` or `reviewed`."""
        state = {name: changes.get(name, getattr(self, name)) for name in ("labels", "renamed", "skipped", "reviewed")}
        plain = {name: sorted(value) if isinstance(value, frozenset) else value for name, value in state.items()}
        write_text(state_of(self._out), versioned(plain))
        vars(self).update(state)

    def _write(self, answers: Mapping[str, Answer]) -> None:
        write_text(self._out, "".join(each.line for each in answers.values()))
        with suppress(OSError):  # the rename is on disk only once its folder is, and not every system can say so
            folder = os.open(self._out.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        self.answers, self._seen = answers, self._version()

    def _version(self) -> tuple[int, int]:
        return (status := self._out.stat()).st_mtime_ns, status.st_size


def checked_label(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_LABEL or not name.isprintable():
        raise InputError(f"The label is {quote(name)}. Give a name of 1 to {_LONGEST_LABEL} characters, on one line.")
    return name.strip()


def checked_spans(entities: object, text: str, labels: Sequence[str] | None = None) -> list[Span]:
    if not isinstance(entities, list):
        raise InputError(f"entities is {quote(entities)}. Give a list.")
    spans = set()
    for each in entities:
        match each:
            case {"start": int(start), "end": int(end), "label": str(label)} if 0 <= start < end <= len(text):
                if labels is not None and label not in labels:
                    raise InputError(f"There is no label {quote(label)}. Add it first, or give one of {quote(labels)}.")
                spans.add(Span(int(start), int(end), label))
            case _:
                raise InputError(
                    f"entities has {quote(each, 200)}. Give start, end and label, within the {len(text)} characters."
                )
    return sorted(spans)


def _read(line: bytes, place: str) -> Answer:
    try:
        record = json.loads(line)
        checked_spans(record["entities"], record["text"])
        if isinstance(record["text"], str) and isinstance(record["asked"], str):
            return Answer(record)
    except (ValueError, KeyError, TypeError, InputError):
        pass
    raise InputError(
        f"{place} is no answer from `spansieve label`. Correct that line; or, to go through other data, "
        "give it as the input and choose another --out."
    )
