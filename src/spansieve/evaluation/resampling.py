"""How much F1 depends on which texts were in the test set. Seeded, so that the same input gives the same figures."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from spansieve.core.document import Document
from spansieve.evaluation.pairs import Pair

CONFIDENCE = 0.95
ENOUGH_DOCUMENTS = 20

_BLOCKS, _BLOCK_SIZE = 20, 250
_TAILS = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Comparison:
    """`difference` is this system's F1 less the other's. `p_value` is two-sided."""

    other_f1: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float


def unit_of(pairs: Sequence[Pair]) -> str:
    """Errors cluster in documents, so they are the unit unless they are too few to resample."""
    return "documents" if len(pairs) >= ENOUGH_DOCUMENTS else "sentences"


def unit_counts(pairs: Sequence[Pair]) -> Counts:
    """A row a unit: correct entities, and gold plus predicted ones."""
    rows, by_sentence = [], unit_of(pairs) == "sentences"
    for document, gold, predicted in pairs:
        starts = _sentence_starts(document) if by_sentence else []
        own = [[0, 0] for _ in range(len(starts) + 1)]
        for column, entities in ((0, set(gold) & set(predicted)), (1, [*gold, *predicted])):
            for entity in entities:
                own[bisect_right(starts, entity.start)][column] += 1
        rows += own
    return np.array(rows, dtype=np.int64).reshape(-1, 2)


def interval(counts: Counts) -> tuple[float, float] | None:
    """The percentile bootstrap of F1, or with four columns, of the difference between two systems."""
    if len(counts) < 2:
        return None
    # Units with the same counts are interchangeable, which makes the cost independent of the size of the test set.
    kinds, frequencies = np.unique(counts, axis=0, return_counts=True)
    random, values = np.random.default_rng(0), []
    for _ in range(_BLOCKS):
        totals = random.multinomial(len(counts), frequencies / len(counts), size=_BLOCK_SIZE) @ kinds
        if counts[:, 1::2].any():
            totals = totals[totals[:, 1::2].any(axis=1)]  # a sample without entities has no F1
        values.append(_f1(totals[:, :2]) - (_f1(totals[:, 2:]) if counts.shape[1] == 4 else 0))
    low, high = np.quantile(np.concatenate(values), _TAILS)
    return float(low), float(high)


def seeded_interval(first: Counts, second: Counts) -> tuple[float, float, float]:
    """Return the mean difference in F1 of two systems, (seeds, units, 2) each, and the ends of its interval.

    Each draw resamples the units for all runs alike, and adds Student's t for the mean of so few seeds.
    """
    seeds, units, _ = first.shape
    by_seed, random = _f1(first.sum(axis=1)) - _f1(second.sum(axis=1)), np.random.default_rng(0)
    values = []
    for _ in range(_BLOCKS):
        weights = random.multinomial(units, np.full(units, 1 / units), size=_BLOCK_SIZE).astype(np.float64)
        resampled = (_f1(weights @ first) - _f1(weights @ second)).mean(axis=0)
        values.append(resampled + random.standard_t(seeds - 1, _BLOCK_SIZE) * by_seed.std(ddof=1) / seeds**0.5)
    low, high = np.quantile(np.concatenate(values), _TAILS)
    return float(by_seed.mean()), float(low), float(high)


def mean_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """Return the mean of two values or more, and the ends of its interval by Student's t."""
    mean, error = float(np.mean(values)), float(np.std(values, ddof=1)) / len(values) ** 0.5
    reach = _t_quantile(len(values) - 1) * error
    return mean, mean - reach, mean + reach


@cache
def _t_quantile(freedom: int) -> float:
    """With t = tan(angle) * sqrt(freedom), the density is a power of the angle's cosine, which is quick to sum."""
    angles = np.linspace(0, np.pi / 2, 100_000)
    mass = np.cumsum(np.cos(angles) ** (freedom - 1))
    return float(np.tan(np.interp(CONFIDENCE * mass[-1], mass, angles)) * freedom**0.5)


def compare(first: Counts, second: Counts) -> Comparison:
    """Approximate randomisation: how often swapping the systems' answers, unit by unit, gives so large a difference."""
    first_total, second_total = first.sum(axis=0), second.sum(axis=0)
    difference = float(_f1(first_total) - _f1(second_total))
    changes, frequencies = np.unique(second - first, axis=0, return_counts=True)
    random, as_large = np.random.default_rng(0), 0
    for _ in range(_BLOCKS):
        moved = random.binomial(frequencies, 0.5, size=(_BLOCK_SIZE, len(frequencies))) @ changes
        as_large += int((abs(_f1(first_total + moved) - _f1(second_total - moved)) >= abs(difference) - 1e-12).sum())
    p_value = (as_large + 1) / (_BLOCKS * _BLOCK_SIZE + 1)
    return Comparison(float(_f1(second_total)), difference, interval(np.hstack([first, second])), p_value)


def _f1(totals: Counts | NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(2 * totals[..., 0] / np.maximum(totals[..., 1], 1), dtype=np.float64)


def _sentence_starts(document: Document) -> list[int]:
    """Those after the first. Where the file gives no sentences, lines and full stops stand in."""
    if document.sentences is not None:
        return [start for start, _ in document.sentences[1:]]
    return [found.end() for found in re.finditer(r"\n(?=\S)|[.!?؟] (?=\S)|。(?=\S)", document.text)]
