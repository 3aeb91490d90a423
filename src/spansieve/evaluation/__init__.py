"""Scores, error analysis and reports. Users reach them through `Recognizer.evaluate` and the commands."""

from spansieve.evaluation.evaluation import Evaluation, score

__all__ = ["Evaluation", "score"]
