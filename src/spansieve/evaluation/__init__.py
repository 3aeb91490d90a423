"""Scores, error analysis and reports."""

from spansieve.evaluation.counts import Scores
from spansieve.evaluation.evaluation import Evaluation, score

__all__ = ["Evaluation", "Scores", "score"]
