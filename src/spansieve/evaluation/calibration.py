"""Turning a model's marginals into scores: the probability of being exactly right, by Platt scaling."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]

_EDGE = 1e-7  # float32 cannot tell a probability nearer to 1 than this from 1
_LEAST_FLOOR = 1e-30  # above zero even in float32, so that impossible spans stay out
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
    def fit(cls, marginals: ArrayLike, correct: ArrayLike) -> Self:
        """The calibration that these examples suggest, with only a slight pull towards no change."""
        return cls().updated(marginals, correct, (1.0, 1.0))

    def updated(self, marginals: ArrayLike, correct: ArrayLike, precisions: tuple[float, float]) -> Self:
        """Take this as a Gaussian prior, with these precisions for slope and shift, and find the likeliest."""
        logits, targets = _logit(marginals), np.asarray(correct, np.float64)
        inputs = np.stack([logits, np.ones_like(logits)], axis=1)
        slope, shift = _regression(inputs, targets, np.array([self.slope, self.shift]), np.array(precisions))
        if slope < _LEAST_SLOPE:  # the shift must then suit the slope that is used
            slope, shift = _regression(
                inputs, targets, np.array([_LEAST_SLOPE, self.shift]), np.array([1e12, precisions[1]])
            )
        return type(self)(round(float(slope), 6), round(float(shift), 6))


def _regression(inputs: Vector, targets: Vector, prior: Vector, precisions: Vector) -> Vector:
    """Logistic regression by Newton's method, with steps halved until they help."""

    def loss(weights: Vector) -> float:
        odds = inputs @ weights
        return float((np.logaddexp(0, odds) - targets * odds).sum() + (precisions * (weights - prior) ** 2).sum() / 2)

    weights = prior
    for _ in range(50):
        scores = _sigmoid(inputs @ weights)
        gradient = inputs.T @ (scores - targets) + precisions * (weights - prior)
        step = np.linalg.solve((inputs.T * scores * (1 - scores)) @ inputs + np.diag(precisions), gradient)
        if np.abs(step).max() < 1e-7:
            break
        while loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
    return weights


def _logit(probabilities: ArrayLike) -> NDArray[np.float64]:
    clipped = np.clip(np.asarray(probabilities, np.float64), _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))


def _sigmoid(logits: ArrayLike) -> NDArray[np.float64]:
    probabilities: NDArray[np.float64] = np.exp(-np.logaddexp(0, -np.asarray(logits, np.float64)))
    return probabilities
