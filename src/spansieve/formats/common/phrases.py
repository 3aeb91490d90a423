"""Entities that are given as strings without offsets, as language models write them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from spansieve.core.errors import quote
from spansieve.formats.common.context import Evidence, ReadContext
from spansieve.formats.common.offsets import LETTER, Mark

_PART = regex.compile(rf"{LETTER}[{LETTER}\p{{M}}]*+|\s++|.\p{{M}}*+", regex.V1 | regex.DOTALL)


class Phrase(NamedTuple):
    text: str
    label: str


@dataclass
class _Node:
    """A node of a trie of phrases. One pass over the text then serves them all."""

    following: dict[str, "_Node"] = field(default_factory=dict)
    phrases: list[Phrase] = field(default_factory=list)


@dataclass
class _Found(Evidence):
    phrases: int = 0
    missing: int = 0

    def conclude(self, context: ReadContext) -> None:
        context.details.append("entities as strings")
        if self.missing:
            message = f"{self.missing:,} of {self.phrases:,} strings without offsets are not in their texts."
            context.note("missing_strings", context.name, message)


def find_phrases(text: str, phrases: Sequence[Phrase], line: int, context: ReadContext) -> list[Mark]:
    """Mark every whole-word occurrence. Only the kind of white space may differ; any other likeness is a guess."""
    distinct, root = dict.fromkeys(phrases), _Node()
    for phrase in distinct:
        node = root
        for part in _PART.findall(" ".join(phrase.text.split())):
            node = node.following.setdefault(part, _Node())
        node.phrases.append(phrase)
    occurrences = list(_occurrences(text, root))
    found = {phrase for _, _, phrase in occurrences}
    tally = context.evidence(_Found)
    tally.phrases += len(distinct)
    for phrase in distinct:
        if phrase not in found:
            tally.missing += 1
            message = (
                f"{quote(phrase.text)} ({quote(phrase.label)}) is not in its text as whole words, and was left out. "
                "Spell it as the text does, or give its start and end."
            )
            context.note("missing_string", context.place(line), message)
    return [Mark(start, end, phrase.label, line) for start, end, phrase in occurrences]


def _occurrences(text: str, root: _Node) -> Iterator[tuple[int, int, Phrase]]:
    begun: list[tuple[int, _Node]] = []
    for found in _PART.finditer(text):
        part = " " if found[0].isspace() else found[0]
        begun.append((found.start(), root))
        begun = [(start, node.following[part]) for start, node in begun if part in node.following]
        for start, node in begun:
            for phrase in node.phrases:
                yield start, found.end(), phrase
