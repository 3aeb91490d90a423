"""The result of comparing predictions with gold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from spansieve.core.document import Document
from spansieve.evaluation.counts import Scores
from spansieve.evaluation.pairs import Pair, make_pairs


class Evaluation:
    """Exact-match scores from 0 to 1, over all entities and in `labels` for each label."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        support = Counter(entity.label for pair in pairs for entity in pair.gold)
        predicted = Counter(entity.label for pair in pairs for entity in pair.predicted)
        correct = Counter(entity.label for pair in pairs for entity in set(pair.gold) & set(pair.predicted))
        self.labels = {x: Scores(correct[x], predicted[x], support[x]) for x in sorted(support | predicted)}
        self._micro = Scores(correct.total(), predicted.total(), support.total())
        self.precision, self.recall, self.f1 = self._micro.precision, self._micro.recall, self._micro.f1

    def to_dict(self) -> dict[str, Any]:
        return {**self._micro.to_dict(), "labels": {label: s.to_dict() for label, s in self.labels.items()}}


def score(gold: Iterable[Document], predicted: Iterable[Document]) -> Evaluation:
    """Compare two annotations of the same texts. Predictions on what was not annotated are not counted."""
    return Evaluation(make_pairs(gold, predicted))
