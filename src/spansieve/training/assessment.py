"""What held-out predictions say of a model: its F1, how sure that is, and its calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spansieve.core.document import Document
from spansieve.evaluation import Evaluation, score
from spansieve.evaluation.calibration import Calibration
from spansieve.evaluation.counts import Scores
from spansieve.evaluation.pairs import position

ENOUGH_ENTITIES = 200  # with fewer, chance moves F1 by more than the later epochs do

# A model trained on little data is too sure of itself. These are what large dev sets fitted for such models.
PRIOR = Calibration(slope=0.4, shift=-1.0)
_PRIOR_PRECISIONS = (100.0, 8.0)  # of slope and shift
_Z = 1.96


@dataclass(frozen=True)
class Assessment:
    gold: Sequence[Document]
    predicted: Sequence[Document]  # with uncalibrated scores

    @cached_property
    def evaluation(self) -> Evaluation:
        return score(self.gold, self.predicted)

    def scores(self) -> dict[str, float]:
        result = self.evaluation
        return {"dev_precision": result.precision, "dev_recall": result.recall, "dev_f1": result.f1}

    def facts(self) -> dict[str, Any]:
        """The scores with what they rest on. Resampling few sentences is too sure, so Wilson's interval widens it."""
        micro = self.evaluation.micro
        lows, highs = zip(*filter(None, (_wilson_interval(micro), self.evaluation.f1_interval)), strict=True)
        return self.scores() | {"dev_entities": micro.support, "dev_f1_interval": [min(lows), max(highs)]}

    def calibration(self) -> Calibration:
        marginals, correct = [], []
        for gold, found in zip(self.gold, self.predicted, strict=True):
            right = set(map(position, gold.entities))
            for entity in filter(gold.is_annotated, found.entities):
                marginals.append(entity.score or 0.0)
                correct.append(position(entity) in right)
        if self.evaluation.micro.support >= ENOUGH_ENTITIES:
            return Calibration.fit(marginals, correct)
        return PRIOR.updated(marginals, correct, _PRIOR_PRECISIONS)


def _wilson_interval(scores: Scores) -> tuple[float, float]:
    """F1 taken as a share of trials: it is the correct entities over the mean of the gold and the predicted ones."""
    trials, right = (scores.predicted + scores.support) / 2, scores.correct
    middle = (right + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(right * (trials - right) / max(trials, 1) + _Z**2 / 4) / (trials + _Z**2)
    return max(0.0, middle - half), min(1.0, middle + half)
