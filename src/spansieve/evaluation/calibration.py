"""Turning a model's marginals into scores: the probability of being exactly right, by Platt scaling."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

_EDGE = 1e-7  # float32 cannot tell a probability nearer to 1 than this from 1
_LEAST_FLOOR = 1e-30  # above zero even in float32, so that impossible spans stay out
_PRIOR = 1.0  # pull towards no change, which matters only on a very small dev set
_LEAST_SLOPE = 0.05  # a positive slope keeps the entities in the model's order


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    shift: float = 0.0

    def apply(self, probabilities: ArrayLike) -> NDArray[np.float64]:
        return _sigmoid(self.slope * _logit(probabilities) + self.shift)

    def floor(self, threshold: float) -> float:
        """A probability below which no score reaches the threshold."""
        return max(_LEAST_FLOOR, float(_sigmoid((_logit(threshold) - self.shift) / self.slope)) - _EDGE)

    @classmethod
    def fit(cls, probabilities: ArrayLike, correct: ArrayLike) -> Self:
        """Logistic regression by Newton's method, with steps halved until they help."""
        logits, targets = _logit(probabilities), np.asarray(correct, np.float64)
        inputs, unchanged = np.stack([logits, np.ones_like(logits)], axis=1), np.array([1.0, 0.0])

        def loss(weights: NDArray[np.float64]) -> float:
            odds = inputs @ weights
            return float(
                (np.logaddexp(0, odds) - targets * odds).sum() + _PRIOR * ((weights - unchanged) ** 2).sum() / 2
            )

        weights = unchanged
        for _ in range(50):
            scores = _sigmoid(inputs @ weights)
            gradient = inputs.T @ (scores - targets) + _PRIOR * (weights - unchanged)
            step = np.linalg.solve((inputs.T * scores * (1 - scores)) @ inputs + _PRIOR * np.eye(2), gradient)
            if np.abs(step).max() < 1e-7:
                break
            while loss(weights - step) > loss(weights):
                step /= 2
            weights = weights - step
        return cls(round(max(float(weights[0]), _LEAST_SLOPE), 6), round(float(weights[1]), 6))


def _logit(probabilities: ArrayLike) -> NDArray[np.float64]:
    clipped = np.clip(np.asarray(probabilities, np.float64), _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))


def _sigmoid(logits: ArrayLike) -> NDArray[np.float64]:
    probabilities: NDArray[np.float64] = np.exp(-np.logaddexp(0, -np.asarray(logits, np.float64)))
    return probabilities
