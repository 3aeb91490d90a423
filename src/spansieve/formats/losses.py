"""What a target format could not hold."""

import logging
from collections import Counter

from spansieve.core.document import Document

logger = logging.getLogger(__name__)

_FIELDS = {
    "id": "ids",
    "words": "word boundaries",
    "sentences": "sentence boundaries",
    "extra": "other keys of the records",
    "scores": "scores",
    "annotated_labels": "annotated_labels, so every label will seem annotated",
    "annotated_regions": "annotated_regions, so all the text will seem annotated",
}


class Losses:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, what: str, place: str) -> None:
        self._counts[what] += 1
        self._first.setdefault(what, place)

    def add_fields(self, document: Document, *names: str) -> None:
        """Count those of these fields that the document uses."""
        for name in names:
            if name == "scores":
                is_used = any(entity.score is not None for entity in document.entities)
            else:
                is_used = getattr(document, name) not in (None, {})
            if is_used:
                self.add(_FIELDS[name], document.place())

    def warn(self, target: str) -> None:
        for what, count in self._counts.items():
            logger.warning("%s", f"{target} cannot hold {what} ({count:,}, first at {self._first[what]}).")
