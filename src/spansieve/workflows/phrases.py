"""How each phrase is labelled across a corpus."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from spansieve.core.document import Document, Entity, Range
from spansieve.options.rules import Rule
from spansieve.text.rules import Matcher
from spansieve.text.tokens import spaced

_SHORTEST_CASELESS = 5  # characters; "US" is not "us", but "Cocaine" is "cocaine"


class PhraseLabels:
    """Every mention of some phrases: as a gold entity, or bare, with no entity over any of it."""

    def __init__(self, documents: Sequence[Document], phrases: Sequence[str]) -> None:
        keys = {_key(entity.text) for each in documents for entity in each.entities} | set(map(_key, phrases))
        matcher = Matcher([Rule("phrase", key, ignore_case=len(key) >= _SHORTEST_CASELESS) for key in keys if key])
        self._counts: dict[str, Counter[str | None]] = defaultdict(Counter)
        self.mentions: list[dict[Range, str | None]] = []  # for each document: their labels
        for document in documents:
            labels: dict[Range, str | None] = {(e.start, e.end): e.label for e in document.entities}
            covered = bytearray(len(document.text))
            for start, end in labels:
                covered[start:end] = b"\1" * (end - start)
            is_complete = document.annotated_labels is None and document.annotated_regions is None
            for start, end, _ in matcher.find(document.text).found if is_complete else ():
                if not any(covered[start:end]):
                    labels[start, end] = None
            for (start, end), label in labels.items():
                self._counts[_key(document.text[start:end])][label] += 1
            self.mentions.append(labels)

    def elsewhere(self, number: int, entity: Entity) -> Counter[str | None]:
        """The labels of the phrase's other mentions, for a range of document `number`. None counts the bare ones."""
        place, own = (entity.start, entity.end), self.mentions[number]
        return self._counts[_key(entity.text)] - Counter([own[place]] if place in own else [])


def _key(phrase: str) -> str:
    tokens = spaced(phrase)
    return tokens.casefold() if len(tokens) >= _SHORTEST_CASELESS else tokens
