"""Decoding the Filtered Semi-CRF."""

from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import Decoded, Decoder, Floats, Integers, NamedScores, ScoredPath, Spans
from spansieve.inference.decoders.local import SpanDecoder, distinct, label_probabilities
from spansieve.storage.config import ModelConfig
from spansieve.structures import filtered


def make(config: ModelConfig, transitions: Floats) -> Decoder:
    return FilteredDecoder(transitions)


class FilteredDecoder(SpanDecoder):
    def __init__(self, transitions: Floats) -> None:
        self._transitions = transitions

    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None) -> Decoded:
        sieved = filtered.decode_batch(scores["local"], scores["global"], self._transitions, lengths)
        cells = base.cells_of(base.row_numbers(sieved.offsets), sieved.spans, sieved.labels)
        # A candidate that overlaps nothing is on every path, so the path marginal alone would call it certain.
        marginals = label_probabilities(scores["local"], cells)
        marginals *= filtered.marginals_batch(sieved, scores["global"], self._transitions)
        likely = None
        if floor is not None:
            every_marginal = base.softmax(scores["local"])
            every_marginal[base.index_of(cells)] = marginals
            likely = base.likely_spans(every_marginal, lengths, floor)
        return Decoded(Spans(cells[sieved.chosen], marginals[sieved.chosen]), likely)

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        """The graph's best paths. A graph often has just one, so the filter's own best sets compete with them."""
        offsets, spans, labels = filtered.sieve(scores["local"], base.only_length(scores))
        cells = base.cells_of(base.row_numbers(offsets), spans, labels)
        found = filtered.k_best(spans, labels, scores["global"][base.index_of(cells)], self._transitions, count)
        in_graph = [ScoredPath(cells[indices, 1:], score - found[0][1]) for indices, score in found]
        best, *by_filter = super().paths(scores, count)
        return distinct([best, *in_graph, *by_filter])[:count]

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        return True
