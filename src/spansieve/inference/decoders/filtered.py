"""Decoding the Filtered Semi-CRF."""

import numpy as np

from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import Decoded, Decoder, Floats, Integers, NamedScores, ScoredPath, Spans
from spansieve.inference.decoders.local import Candidates, SpanDecoder, distinct
from spansieve.storage.config import ModelConfig
from spansieve.structures import filtered


def make(config: ModelConfig, transitions: Floats) -> Decoder:
    return FilteredDecoder(transitions)


class FilteredDecoder(SpanDecoder):
    def __init__(self, transitions: Floats) -> None:
        self._transitions = transitions

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        """Return the graph's best paths."""
        # A graph often has just one, so the filter's own best sets compete with them.
        _, (cells, _), weights = self._candidates(scores, base.only_length(scores))
        found = filtered.k_best(cells[:, 1:3], cells[:, 3], weights, self._transitions, count)
        in_graph = [ScoredPath(cells[indices, 1:], score - found[0][1]) for indices, score in found]
        best, *by_filter = super().paths(scores, count)
        return distinct([best, *in_graph, *by_filter])[:count]

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        return True

    def _weights(self, scores: NamedScores, cells: Integers) -> Floats:
        return base.scores_at(scores, "global", cells)[np.arange(len(cells)), cells[:, 3]]

    def _choose(self, candidates: Candidates, likely: Spans | None, floor: float | None) -> Decoded:
        offsets, (cells, probabilities), weights = candidates
        chosen, on_a_path = filtered.decode_candidates(offsets, cells[:, 1:3], cells[:, 3], weights, self._transitions)
        # A candidate that overlaps nothing is on every path, so the path marginal alone would call it certain.
        spans = Spans(cells, probabilities * on_a_path)
        if likely is not None and floor is not None and len(likely.cells):
            here, there = _shared(likely.cells, cells)
            likely.marginals[here] = spans.marginals[there]
            likely = likely.only(likely.marginals >= floor)
        return Decoded(spans.only(chosen), likely)


def _shared(cells: Integers, others: Integers) -> tuple[Integers, Integers]:
    """Return where each of two lists has the cells that are in both."""
    shape = np.maximum(cells.max(axis=0), others.max(axis=0, initial=0)) + 1
    keys, other_keys = (np.ravel_multi_index(tuple(each.T), tuple(shape)) for each in (cells, others))
    return np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)[1:]
