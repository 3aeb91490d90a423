"""Decoding one softmax per span."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spansieve import structures
from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import (
    Decoded,
    Decoder,
    Floats,
    Integers,
    NamedScores,
    ScoredPassage,
    ScoredPath,
    SievedScores,
    Spans,
)
from spansieve.storage.config import ModelConfig
from spansieve.structures.filling import take_in_order


def make(config: ModelConfig, transitions: Floats) -> Decoder:
    return SpanDecoder() if config.spec.decoder == "none" else FlatDecoder(config.spec.decoder)


class Candidates(NamedTuple):
    """The spans that pass the filter, in text order. Those of sentence b are `offsets[b]:offsets[b + 1]`."""

    offsets: Integers
    spans: Spans  # with the filter's probabilities
    weights: Floats  # what the decoder chooses by, if not by those


class SpanDecoder(Decoder):
    """Keeps every candidate, overlaps included. The decoders that choose among candidates build on it."""

    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None, best_only: bool = False) -> Decoded:
        likely = None if floor is None else self._likely(scores, lengths, floor, best_only)
        return self._choose(self._candidates(scores, lengths), likely, floor)

    def decode_passages(
        self, passages: Iterable[ScoredPassage], floor: float | None, best_only: bool = False
    ) -> Decoded:
        """Decode one long sentence, keeping only each passage's candidates and likely spans."""
        spans, weights, likely = [], [], []
        for offset, starts, scores in passages:
            lengths = base.only_length(scores)
            found = self._candidates(scores, lengths)
            is_own = found.spans.cells[:, 1] < starts
            spans.append(found.spans.only(is_own).moved(offset))
            weights.append(found.weights[is_own])
            if floor is not None:
                likely.append(self._likely(scores, lengths, floor, best_only, starts).moved(offset))
            del scores  # before the next passage's are made
        candidates = Candidates(np.array([0, sum(map(len, weights))]), Spans.joined(spans), np.concatenate(weights))
        return self._choose(candidates, None if floor is None else Spans.joined(likely), floor)

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        """Return the decoder's choice, then the other sets of spans by their summed log-odds against null."""
        best = self.decode(scores, base.only_length(scores), None).chosen.cells
        odds = scores["local"] - scores["local"][..., :1]
        total = float(odds[base.index_of(best)].sum())
        others = [ScoredPath(spans, min(0.0, score - total)) for spans, score in self._best_sets(odds, count)]
        return distinct([ScoredPath(best[:, 1:], 0.0), *others])[:count]

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        return one == other

    def _candidates(self, scores: NamedScores, lengths: Integers) -> Candidates:
        if isinstance(scores, SievedScores):
            best = scores.given["local"].argmax(axis=1)
            cells = scores.cells(passed := best.nonzero()[0], best[passed])
            cells = cells[cells[:, 2] <= lengths[cells[:, 0]]]
            offsets = cells[:, 0].searchsorted(np.arange(len(lengths) + 1))
        else:
            offsets, spans, labels = structures.filtered.sieve(scores["local"], lengths)
            cells = np.column_stack([np.repeat(np.arange(len(lengths)), np.diff(offsets)), spans, labels])
        probabilities = base.softmax(base.scores_at(scores, "local", cells))[np.arange(len(cells)), cells[:, 3]]
        return Candidates(offsets, Spans(cells, probabilities), self._weights(scores, cells))

    def _weights(self, scores: NamedScores, cells: Integers) -> Floats:
        """Return the log-odds against null."""
        local = base.scores_at(scores, "local", cells)
        odds: Floats = local[np.arange(len(cells)), cells[:, 3]] - local[:, 0]
        return odds

    def _likely(
        self, scores: NamedScores, lengths: Integers, floor: float, best_only: bool, starts: int | None = None
    ) -> Spans:
        """Return the likely spans, or those that start at one of the first `starts` words."""
        if not isinstance(scores, SievedScores):
            marginals = base.softmax(scores["local"][:, :starts, : lengths.max()])
            return base.likely_spans(marginals, lengths, floor, best_only, self.may_nest)
        marginals = base.softmax(scores.given["local"])[:, 1:]
        is_wanted = marginals >= floor
        if best_only:
            is_wanted &= np.arange(marginals.shape[1]) == marginals.argmax(axis=1, keepdims=True)
        which, labels = is_wanted.nonzero()
        cells = scores.cells(which, labels + 1)
        fits = (cells[:, 2] <= lengths[cells[:, 0]]) & (cells[:, 1] < (starts or lengths.max()))
        return Spans(cells, marginals[is_wanted]).only(fits)

    def _choose(self, candidates: Candidates, likely: Spans | None, floor: float | None) -> Decoded:
        """A sentence whose candidates do not overlap keeps them all, under any decoder."""
        offsets, spans, weights = candidates
        rows, starts, ends, _ = spans.cells.T
        is_chosen = np.ones(len(rows), np.bool_)
        for row in set(rows[1:][(rows[1:] == rows[:-1]) & (starts[1:] < ends[:-1])].tolist()):
            own = np.arange(offsets[row], offsets[row + 1])
            is_chosen[own] = False
            is_chosen[own[self._pick(spans.only(own), weights[own])]] = True
        return Decoded(spans.only(is_chosen), likely)

    def _pick(self, candidates: Spans, weights: Floats) -> Integers:
        """Return indices of the candidates of one sentence that are entities."""
        return np.arange(len(candidates.cells))

    def _best_sets(self, odds: Floats, count: int) -> list[tuple[Integers, float]]:
        segments = odds.copy()
        segments[:, :, 1:, 0] = -np.inf  # one-word nulls give each set of entities one segmentation
        none = np.zeros((odds.shape[-1],) * 2)
        (found,) = structures.semi_markov.k_best(segments, none, np.array([odds.shape[1]]), count)
        return [(path[path[:, 2] > 0], score) for path, score in found]


class FlatDecoder(SpanDecoder):
    """Candidates that do not overlap, chosen by their probabilities."""

    def __init__(self, method: str) -> None:
        self._method = method

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        return True

    def _choose(self, candidates: Candidates, likely: Spans | None, floor: float | None) -> Decoded:
        """`greedy` gives what `select` would, for a whole batch, and without the start-up of compiled code."""
        if self._method != "greedy":
            return super()._choose(candidates, likely, floor)
        cells, probabilities = candidates.spans
        places = cells[:, 1:3] + cells[:, :1] * cells[:, 2].max(initial=0)  # the sentences end to end
        order = np.argsort(-probabilities, kind="stable")
        return Decoded(candidates.spans.only(np.sort(order[take_in_order(places[order], may_nest=False)])), likely)

    def _pick(self, candidates: Spans, weights: Floats) -> Integers:
        return structures.select(candidates.cells[:, 1:3], candidates.marginals, method=self._method)


class NestedDecoder(SpanDecoder):
    """The candidates of greatest total log-odds that nest but do not cross."""

    def conflict(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        (start, end), (later_start, later_end) = sorted([one, other])
        return one == other or start < later_start < end < later_end

    def _pick(self, candidates: Spans, weights: Floats) -> Integers:
        return structures.nested.best_set(candidates.cells[:, 1:3], weights)

    def _best_sets(self, odds: Floats, count: int) -> list[tuple[Integers, float]]:
        """Each span competes with its best label. Only the nearest misses can be in one of the best sets."""
        is_best = np.arange(odds.shape[-1]) == odds[..., 1:].argmax(axis=-1, keepdims=True) + 1
        cells = base.live_cells(is_best & np.isfinite(odds), np.array([odds.shape[1]]))
        weights = odds[base.index_of(cells)]
        kept = np.argsort(-weights, kind="stable")[: (weights > 0).sum() + count * odds.shape[2]]
        found = structures.nested.k_best(cells[kept, 1:3], weights[kept], count)
        return [(cells[kept[indices], 1:], score) for indices, score in found]


def distinct(paths: list[ScoredPath]) -> list[ScoredPath]:
    """Return the first path of each set of entities, best first."""
    first_of: dict[frozenset[tuple[int, ...]], ScoredPath] = {}
    for path in paths:
        first_of.setdefault(frozenset(map(tuple, path.spans.tolist())), path)
    return sorted(first_of.values(), key=lambda path: -path.log_odds)
