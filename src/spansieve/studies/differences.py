"""Paired intervals for the difference in test F1 between two kinds of run."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from spansieve.evaluation.resampling import Counts, seeded_interval
from spansieve.studies.results import Row, grouped, varying


class Difference(NamedTuple):
    """The mean F1 of `name` less that of `against`, over the seeds that both have."""

    data: str
    name: str
    against: str
    seeds: int
    mean: float
    low: float
    high: float


def differences(rows: Sequence[Row]) -> Iterator[Difference]:
    """Compare every two kinds of run on the same data. It takes two seeds to tell how much a seed matters."""
    rows = [row for row in rows if "test_counts" in row.scores]
    for data, own in grouped(rows, ["corpus", "size"]).items():
        kinds = {name: _by_seed(group) for name, group in grouped(own, varying(own)).items()}
        for against, name in combinations(kinds, 2):
            if len(seeds := sorted(kinds[name].keys() & kinds[against].keys())) > 1:
                first, second = (np.stack([kinds[each][seed] for seed in seeds]) for each in (name, against))
                yield Difference(data, name, against, len(seeds), *seeded_interval(first, second))


def _by_seed(rows: Sequence[Row]) -> dict[int, Counts]:
    return {row.result["used_settings"]["seed"]: np.array(row.scores["test_counts"]).T for row in rows}
