"""Small random batches, and one view of every structure so that all pass the same tests."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from spansieve.structures import chain, filtered, semi_markov
from tests.structures import enumeration

KINDS = {
    "plain": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(0, 2, shape).astype(float),
    "large": lambda rng, shape: rng.normal(size=shape) * 1e4,
    # Paths that are close to each other, made of parts that are far apart.
    "cliffs": lambda rng, shape: rng.integers(-1, 2, shape) * rng.choice([150, 300, 1e4]) + rng.normal(size=shape),
    "forbidden": lambda rng, shape: np.where(rng.random(shape) < 0.3, -np.inf, rng.normal(size=shape)),
}
seeds = st.integers(0, 2**32)


@dataclass(frozen=True)
class Batch:
    scores: np.ndarray  # (B, N, K, C), NaN past each length
    filter_scores: np.ndarray
    transitions: np.ndarray
    lengths: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def alone(self, row):
        cut = np.s_[row : row + 1, : self.lengths[row]]
        return replace(
            self, scores=self.scores[cut], filter_scores=self.filter_scores[cut], lengths=self.lengths[cut[0]]
        )


def random_batch(seed, kind="plain", *, widths=None, dtype=np.float64, lengths=None, labels=None):
    rng, draw = np.random.default_rng(seed), KINDS[kind]
    lengths = rng.integers(0, 5, rng.integers(1, 4)) if lengths is None else np.array(lengths)
    words, widths, labels = lengths.max() + rng.integers(2), widths or rng.integers(1, 6), labels or rng.integers(1, 4)
    shape = (len(lengths), words, widths, labels)
    scores, filter_scores = draw(rng, shape).astype(dtype), draw(rng, shape).astype(dtype)
    past = np.arange(words)[:, None] + np.arange(widths) >= lengths[:, None, None]
    scores[past] = filter_scores[past] = np.nan
    return Batch(scores, filter_scores, draw(rng, (labels, labels)), lengths, draw(rng, labels), draw(rng, labels))


def as_path(segments):
    return tuple(map(tuple, np.asarray(segments).tolist()))


class SemiMarkov:
    """Paths are tuples of (start, end, label), and marginals (B, N, K, C), in every view."""

    widths = None

    def call(self, name, batch, *more):
        function = getattr(semi_markov, name)
        return function(batch.scores, batch.transitions, batch.lengths, *more, start=batch.start, end=batch.end)

    def path(self, found):
        return as_path(found)

    def all_paths(self, batch, row):
        return enumeration.segmentations(batch.lengths[row], *batch.scores.shape[2:])

    def score(self, path, batch, row):
        return enumeration.path_score(path, batch.scores[row].astype(float), batch.transitions, batch.start, batch.end)

    def scored_paths(self, batch, row):
        scored = {path: self.score(path, batch, row) for path in self.all_paths(batch, row)}
        return {path: score for path, score in scored.items() if score > -np.inf}

    def log_partition(self, batch):
        return self.call("log_partition", batch)

    def marginals(self, batch):
        return self.call("marginals", batch).reshape(batch.scores.shape)

    def best_paths(self, batch):
        return [self.path(found) for found in self.call("best_path", batch)]

    def k_best(self, batch, k):
        return [[(self.path(found), score) for found, score in row] for row in self.call("k_best", batch, k)]


class Chain(SemiMarkov):
    widths = 1

    def call(self, name, batch, *more):
        function = getattr(chain, name)
        return function(
            batch.scores[:, :, 0], batch.transitions, batch.lengths, *more, start=batch.start, end=batch.end
        )

    def path(self, found):
        return tuple((word, word + 1, tag) for word, tag in enumerate(found.tolist()) if tag != -1)


class Filtered(SemiMarkov):
    """The functions for one sentence, given the candidates out of order."""

    def sentences(self, batch):
        for row, length in enumerate(batch.lengths):
            nodes = np.array(enumeration.candidates(batch.filter_scores[row], length), int).reshape(-1, 3)
            nodes = np.random.default_rng(0).permutation(nodes)
            scores = [batch.scores[row][enumeration.cell(node)] for node in nodes]
            yield nodes, (nodes[:, :2], nodes[:, 2], scores, batch.transitions)

    def all_paths(self, batch, row):
        nodes = enumeration.candidates(batch.filter_scores[row], batch.lengths[row])
        return enumeration.paths_through(nodes, batch.scores[row])

    def score(self, path, batch, row):
        return enumeration.path_score(path, batch.scores[row].astype(float), batch.transitions)

    def log_partition(self, batch):
        return np.array([filtered.log_partition(*arguments) for _, arguments in self.sentences(batch)])

    def marginals(self, batch):
        result = np.zeros(batch.scores.shape)
        for row, (nodes, arguments) in enumerate(self.sentences(batch)):
            result[row][enumeration.cell(nodes.T)] = filtered.marginals(*arguments)
        return result

    def best_paths(self, batch):
        return [as_path(nodes[filtered.best_path(*arguments)]) for nodes, arguments in self.sentences(batch)]

    def k_best(self, batch, k):
        return [
            [(as_path(nodes[found]), score) for found, score in filtered.k_best(*arguments, k)]
            for nodes, arguments in self.sentences(batch)
        ]


class FilteredBatch(Filtered):
    def rows(self, batch):
        sieved = filtered.decode_batch(batch.filter_scores, batch.scores, batch.transitions, batch.lengths)
        marginals = filtered.marginals_batch(sieved, batch.scores, batch.transitions)
        nodes = np.column_stack((sieved.spans, sieved.labels))
        return [(nodes[a:b], sieved.chosen[a:b], marginals[a:b]) for a, b in pairwise(sieved.offsets)]

    def marginals(self, batch):
        result = np.zeros(batch.scores.shape)
        for row, (nodes, _, marginals) in enumerate(self.rows(batch)):
            result[row][enumeration.cell(nodes.T)] = marginals
        return result

    def best_paths(self, batch):
        return [as_path(nodes[chosen]) for nodes, chosen, _ in self.rows(batch)]


STRUCTURES = {"chain": Chain(), "semi-markov": SemiMarkov(), "filtered": Filtered(), "filtered-batch": FilteredBatch()}
