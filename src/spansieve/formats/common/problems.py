"""What is doubtful in the data, or was repaired, without being a reason to stop."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Any

logger = logging.getLogger(__name__)

WARNINGS_OF_A_KIND = 5


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"

    def to_dict(self) -> dict[str, Any]:
        file, _, line = self.place.rpartition(":")
        has_line = bool(file) and line.isdecimal()
        return {
            "kind": self.kind,
            "file": file if has_line else self.place,
            "line": int(line) if has_line else None,
            "message": self.message,
        }


class Warnings:
    """Logs the first few problems of each kind as they come, and counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, problem: Problem) -> None:
        self._counts[problem.kind] += 1
        if self._counts[problem.kind] <= WARNINGS_OF_A_KIND:
            logger.warning("%s", problem)

    def summarise(self, remedy: str = "") -> None:
        for kind, count in self._counts.items():
            if count > WARNINGS_OF_A_KIND:
                logger.warning("%s", f"{count - WARNINGS_OF_A_KIND:,} more of the kind '{kind}'. {remedy}".rstrip())
