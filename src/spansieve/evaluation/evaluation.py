"""The result of comparing predictions with gold."""

import os
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import regex

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError
from spansieve.core.files import write_text
from spansieve.core.guard import check_output
from spansieve.evaluation import resampling
from spansieve.evaluation.counts import Scores
from spansieve.evaluation.mistakes import KINDS, Mistake, find_mistakes, overlaps, same_places, unmatched
from spansieve.evaluation.pairs import Pair, make_pairs
from spansieve.evaluation.resampling import Comparison

Key = TypeVar("Key", str, int)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


class Evaluation:
    """Exact-match scores from 0 to 1, over all entities and in `labels` for each label.

    The other figures are computed when they are first asked for.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        self.labels = self._grouped(lambda _, entity: entity.label)
        self.micro = Scores(
            sum(scores.correct for scores in self.labels.values()),
            sum(scores.predicted for scores in self.labels.values()),
            sum(scores.support for scores in self.labels.values()),
        )
        self.precision, self.recall, self.f1 = self.micro.precision, self.micro.recall, self.micro.f1

    def __repr__(self) -> str:
        return f"Evaluation(precision={self.precision:.4f}, recall={self.recall:.4f}, f1={self.f1:.4f})"

    @cached_property
    def macro(self) -> dict[str, float]:
        """The mean over the labels that are in the gold or the predictions."""
        names = ("precision", "recall", "f1")
        return {name: fmean([getattr(scores, name) for scores in self.labels.values()] or [0]) for name in names}

    @cached_property
    def overlap(self) -> Scores:
        """Counts an entity as correct if it has the right label and shares a character with the gold one."""
        return self._relaxed(overlaps)

    @cached_property
    def boundary(self) -> Scores:
        """Counts an entity as correct if it starts and ends in the right place, whatever its label."""
        return self._relaxed(same_places)

    @cached_property
    def widths(self) -> dict[int, Scores]:
        """Exact-match scores by the number of words in an entity."""
        return self._grouped(_width)

    @cached_property
    def f1_interval(self) -> tuple[float, float] | None:
        """The 95% bootstrap interval. None for a single sentence."""
        return resampling.interval(resampling.unit_counts(self._pairs))

    @cached_property
    def errors(self) -> list[Mistake]:
        """In text order, each with its `kind`, `document`, `gold` and `predicted`."""
        return [mistake for pair in self._pairs for mistake in find_mistakes(pair)]

    def compare(self, other: "Evaluation") -> Comparison:
        """Make a paired test of the difference in F1 from `other`, an evaluation on the same gold documents.

        print(evaluation.compare(model.evaluate("test.jsonl", threshold=0.9)).p_value)
        """
        if [pair.document for pair in self._pairs] != [pair.document for pair in other._pairs]:
            raise InputError("The two evaluations are of different gold documents. Score both systems on the same.")
        return resampling.compare(resampling.unit_counts(self._pairs), resampling.unit_counts(other._pairs))

    def to_dict(self, against: "Evaluation | None" = None) -> dict[str, Any]:
        """Return what `--json` prints, with a comparison if there is an evaluation to go `against`.

        print(evaluation.to_dict()["macro"])
        """
        kinds = Counter(mistake.kind for mistake in self.errors)
        figures = {
            **self.micro.to_dict(),
            "f1_interval": self.f1_interval and list(self.f1_interval),
            "resampled": resampling.unit_of(self._pairs),
            "documents": len(self._pairs),
            "macro": self.macro,
            "overlap": self.overlap.to_dict(),
            "boundary": self.boundary.to_dict(),
            "labels": {label: scores.to_dict() for label, scores in self.labels.items()},
            "widths": {str(width): scores.to_dict() for width, scores in self.widths.items()},
            "errors": {kind: kinds[kind] for kind in KINDS},
        }
        return figures if against is None else figures | {"comparison": asdict(self.compare(against))}

    def write_html(
        self, path: str | os.PathLike[str], *, title: str = "Evaluation", against: "Evaluation | None" = None
    ) -> None:
        """Write a page with this `title` to `path`, and any comparison `against` another. It needs no other file.

        evaluation.write_html("report.html")
        """
        from spansieve.evaluation.page import render

        check_output(path, {pair.document.source for pair in self._pairs}, flag="The page")
        write_text(Path(path), render(title, self.to_dict(against), self.widths, self.errors))

    def _grouped(self, key: Callable[[Document, Entity], Key]) -> dict[Key, Scores]:
        support = Counter(key(pair.document, entity) for pair in self._pairs for entity in pair.gold)
        predicted = Counter(key(pair.document, entity) for pair in self._pairs for entity in pair.predicted)
        correct = Counter(
            key(pair.document, entity) for pair in self._pairs for entity in set(pair.gold) & set(pair.predicted)
        )
        return {name: Scores(correct[name], predicted[name], support[name]) for name in sorted(support | predicted)}

    def _relaxed(self, match: Callable[[list[Entity], list[Entity]], Iterable[object]]) -> Scores:
        more = sum(1 for pair in self._pairs for _ in match(*unmatched(pair)))
        return Scores(self.micro.correct + more, self.micro.predicted, self.micro.support)


def score(gold: Iterable[Document], predicted: Iterable[Document]) -> Evaluation:
    """Compare two annotations of the same texts, which may differ in white space and in where documents end.

    Predictions on what the gold does not annotate are not counted.
    """
    return Evaluation(make_pairs(gold, predicted))


def _width(document: Document, entity: Entity) -> int:
    if document.words is None:
        return max(1, len(_WORD.findall(entity.text)))
    first = bisect_right(document.words, entity.start, key=itemgetter(1))
    return max(1, bisect_left(document.words, entity.end, key=itemgetter(0)) - first)
