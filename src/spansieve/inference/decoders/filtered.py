"""Decoding the Filtered Semi-CRF."""

from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import Decoded, Floats, Integers, Path, Scores, Spans
from spansieve.inference.decoders.local import SpanDecoder, distinct, label_chances
from spansieve.structures import filtered


class FilteredDecoder(SpanDecoder):
    def __init__(self, transitions: Floats) -> None:
        self._transitions = transitions

    def decode(self, scores: Scores, lengths: Integers, floor: float | None) -> Decoded:
        sieved = filtered.decode_batch(scores["local"], scores["global"], self._transitions, lengths)
        cells = base.cells_of(base.row_numbers(sieved.offsets), sieved.spans, sieved.labels)
        # A candidate that overlaps nothing is on every path, so the path marginal alone would call it certain.
        chances = label_chances(scores["local"], cells)
        chances *= filtered.marginals_batch(sieved, scores["global"], self._transitions)
        likely = None
        if floor is not None:
            every_chance = base.softmax(scores["local"])
            every_chance[base.index_of(cells)] = chances
            likely = base.likely_spans(every_chance, lengths, floor)
        return Decoded(Spans(cells[sieved.chosen], chances[sieved.chosen]), likely)

    def paths(self, scores: Scores, count: int) -> list[Path]:
        """The graph's best paths. A graph often has just one, so the filter's own best sets compete with them."""
        offsets, spans, labels = filtered.sieve(scores["local"], base.only_length(scores))
        cells = base.cells_of(base.row_numbers(offsets), spans, labels)
        found = filtered.k_best(spans, labels, scores["global"][base.index_of(cells)], self._transitions, count)
        in_graph = [Path(cells[indices, 1:], score - found[0][1]) for indices, score in found]
        best, *by_filter = super().paths(scores, count)
        return distinct([best, *in_graph, *by_filter])[:count]

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        return True
