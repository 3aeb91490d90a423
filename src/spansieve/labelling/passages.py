"""Documents cut into passages, and the pool that holds them on disk."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spansieve.core.document import Document
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter

SPLITTER = Splitter()
_WHOLE = 600  # characters; a text up to this long is one passage
_USUAL = 240  # and a longer one is cut between sentences, into runs of about this many
_SHORTEST = 30  # a run ends with its line, unless it is as short as a heading
_MOST_WORDS = 200  # a longer sentence is cut too


class Span(NamedTuple):
    start: int
    end: int
    label: str
    score: float | None = None


@dataclass(frozen=True)
class Passage:
    text: str
    document: str = ""  # as people are shown it
    offset: int = 0  # where it starts in that
    given: tuple[Span, ...] = ()  # the input's own entities

    @property
    def id(self) -> str:
        """It follows from the text alone, so it outlasts a change to the other inputs, and no text is asked twice."""
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()[:16]


def passages_of(document: Document) -> Iterator[Passage]:
    text, name = document.text, str(document.place() if document.id is None else document.id)
    entities, number = document.entities, 0
    for start, end in _cuts(document):
        own = []
        while number < len(entities) and (each := entities[number]).start < end:
            own.append(Span(max(each.start - start, 0), min(each.end, end) - start, each.label, each.score))
            number += 1
        if any(map(str.isalnum, text[start:end])):
            yield Passage(text[start:end], name, start, tuple(own))


def _cuts(document: Document) -> Iterator[tuple[int, int]]:
    """No cut goes through an entity."""
    if len(document.text) <= _WHOLE:
        yield 0, len(document.text)
        return
    layout, is_inside = lay_out(document, SPLITTER), bytearray(len(document.text) + 1)
    for entity in document.entities:
        is_inside[entity.start + 1 : entity.end] = b"\1" * (entity.end - entity.start - 1)
    start = end = -1
    for first, last in layout.sentences:
        for word in range(first, last, _MOST_WORDS):
            low, high = layout.characters(word, min(word + _MOST_WORDS, last))
            ends_line = end - start >= _SHORTEST and "\n" in document.text[max(end, 0) : low]
            if start >= 0 and (ends_line or high - start > _USUAL) and not any(is_inside[end : low + 1]):
                yield start, end
                start = -1
            start, end = low if start < 0 else start, high
    if start >= 0:
        yield start, end


class Pool:
    """Every passage, numbered from 1. SQLite keeps them in a file that has no name, and goes with the process."""

    def __init__(self) -> None:
        self._database, self._lock, self.size = sqlite3.connect("", check_same_thread=False), threading.Lock(), 0
        self._query("create table passages (id, text, folded, document, offset, given)")
        self._query("create index by_id on passages (id)")

    def add(self, passages: list[Passage]) -> None:
        rows = [
            (p.id, _bytes(p.text), _bytes(p.text.casefold()), _bytes(p.document), p.offset, json.dumps(p.given))
            for p in passages
        ]
        with self._lock, self._database:
            self._database.executemany("insert into passages values (?, ?, ?, ?, ?, ?)", rows)
            self.size += len(rows)

    def at(self, number: int) -> Passage:
        return self._passages("rowid = ?", number)[0]

    def find(self, id: str) -> Passage | None:
        return next(iter(self._passages("id = ? limit 1", id)), None)

    def other_than(self, ids: Container[str]) -> Passage | None:
        with self._lock:
            rows = self._database.execute("select rowid, id from passages")
            number = next((number for number, id in rows if id not in ids), None)
        return None if number is None else self.at(number)

    def exported(self) -> list[Passage]:
        return self._passages("given != '[]'")

    def neighbours(self, passage: Passage) -> tuple[str, str]:
        """Give the texts before and after it in its document."""

        def beside(step: int) -> str:
            near = self._passages("rowid = (select min(rowid) + ? from passages where id = ?)", step, passage.id)
            own = (each for each in near if each.document == passage.document)
            return "".join(each.text for each in own if step * (each.offset - passage.offset) > 0)

        return beside(-1), beside(1)

    def search(self, phrase: str, most: int) -> list[Passage]:
        return self._passages("instr(folded, ?) limit ?", _bytes(phrase.casefold()), most)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _passages(self, condition: str, *values: object) -> list[Passage]:
        rows = self._query(f"select text, document, offset, given from passages where {condition}", *values)
        return [Passage(_text(text), _text(document), offset, _spans(given)) for text, document, offset, given in rows]

    def _query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # SQLite takes no lone surrogate as text, and stops at a NUL


def _text(stored: bytes) -> str:
    return stored.decode(errors="surrogatepass")


def _spans(stored: str) -> tuple[Span, ...]:
    return tuple(Span(*each) for each in json.loads(stored))
