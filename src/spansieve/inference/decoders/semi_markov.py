"""Decoding a segmentation."""

from dataclasses import dataclass

import numpy as np

from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import Decoded, Decoder, Floats, Integers, NamedScores, ScoredPath, Spans
from spansieve.inference.decoders.local import distinct
from spansieve.storage.config import ModelConfig
from spansieve.structures import semi_markov

_MOST_PATHS_PER_READING = 256


def make(config: ModelConfig, transitions: Floats) -> Decoder:
    return SemiMarkovDecoder(transitions)


@dataclass(frozen=True)
class SemiMarkovDecoder(Decoder):
    transitions: Floats
    start: Floats | None = None
    end: Floats | None = None

    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None, best_only: bool = False) -> Decoded:
        problem = scores["segments"], self.transitions, lengths
        paths = semi_markov.best_path(*problem, start=self.start, end=self.end)
        marginals = semi_markov.marginals(*problem, start=self.start, end=self.end)
        rows = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
        cells = np.column_stack([rows, np.concatenate(paths)])
        cells = cells[cells[:, 3] > 0]
        likely = None if floor is None else base.likely_spans(marginals, lengths, floor, best_only)
        return Decoded(Spans(cells, marginals[base.index_of(cells)]), likely)

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        # With free nulls, many segmentations hold the same entities.
        wanted = count
        while True:
            problem = scores["segments"], self.transitions, base.only_length(scores)
            (found,) = semi_markov.k_best(*problem, wanted, start=self.start, end=self.end)
            paths = distinct([ScoredPath(path[path[:, 2] > 0], score - found[0][1]) for path, score in found])
            if len(paths) >= count or len(found) < wanted or wanted >= count * _MOST_PATHS_PER_READING:
                return paths[:count]
            wanted *= 4
