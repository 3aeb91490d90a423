"""Decoding a tag for each word, under the rules of a tag scheme."""

from dataclasses import dataclass

import numpy as np

from spansieve.core.tagset import BIO_OR_IOB1, TagSet
from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import (
    Decoded,
    Decoder,
    Floats,
    Integers,
    NamedScores,
    Permitted,
    ScoredPath,
    Spans,
)
from spansieve.inference.decoders.iob1 import BioOrIob1Decoder
from spansieve.inference.decoders.semi_markov import SemiMarkovDecoder
from spansieve.storage.config import ModelConfig
from spansieve.structures import chain

# Tags have no width limit. This one holds only for entities that the best path does not have.
_ALTERNATIVE_WIDTH = 24


def make(config: ModelConfig, transitions: Floats) -> Decoder:
    decoder = ChainDecoder(config.tags, transitions)
    return BioOrIob1Decoder(decoder) if config.spec.scheme == BIO_OR_IOB1 else decoder


class ChainDecoder(Decoder):
    def __init__(self, tags: TagSet, transitions: Floats) -> None:
        self._transitions = np.where(tags.legal(), transitions, -np.inf).astype(np.float64)
        self._opens = np.array(tags.openers())
        self._ends = {"start": np.where(self._opens, 0, -np.inf), "end": np.where(tags.closers(), 0, -np.inf)}
        self._labels = np.array(tags.labels)
        self._label_count = tags.label_count + 1
        self._roles = np.array([tags.roles(label) for label in range(self._label_count)])

    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None) -> Decoded:
        tag_scores = scores["tags"]
        chosen = self._entities(chain.best_path(tag_scores, self._transitions, lengths, **self._ends))
        cells = chosen
        if floor is not None:
            every = np.ones((*tag_scores.shape[:2], _ALTERNATIVE_WIDTH, self._label_count), np.bool_)
            every[base.index_of(chosen[chosen[:, 2] - chosen[:, 1] <= _ALTERNATIVE_WIDTH])] = False
            cells = np.concatenate([chosen, base.live_cells(every, lengths)])
        marginals = self._marginals(tag_scores, lengths, cells)
        likely = None if floor is None else Spans(cells[marginals >= floor], marginals[marginals >= floor])
        return Decoded(Spans(chosen, marginals[: len(chosen)]), likely)

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        (found,) = chain.k_best(scores["tags"], self._transitions, base.only_length(scores), count, **self._ends)
        return [ScoredPath(self._entities(np.asarray(tags)[None])[:, 1:], score - found[0][1]) for tags, score in found]

    def restrict(self, scores: NamedScores, permitted: Permitted) -> tuple[Decoder, NamedScores]:
        """Turn the chain into the segmentation model that gives the same scores, since tags cannot forbid one span.

        An entity's outer tags depend on whether it has one word or more, so each label becomes two.
        """
        lengths, labels = base.only_length(scores), self._label_count - 1
        best = self._entities(chain.best_path(scores["tags"], self._transitions, lengths, **self._ends))
        width = min(lengths[0], (best[:, 2] - best[:, 1]).max(initial=_ALTERNATIVE_WIDTH))
        cells = base.live_cells(permitted(width)[None], lengths)
        rows, starts, widths, _ = base.index_of(cells)
        segments = np.full((1, lengths[0], width, 1 + 2 * labels), -np.inf)
        segments[:, :, 0, 0] = scores["tags"][..., 0]
        segments[rows, starts, widths, cells[:, 3] + labels * (widths > 0)] = self._inside(scores["tags"], cells)[0]
        only, first, _, last = self._roles.T
        firsts, lasts = np.concatenate([only, first[1:]]), np.concatenate([only, last[1:]])
        decoder = SemiMarkovDecoder(
            self._transitions[np.ix_(lasts, firsts)], self._ends["start"][firsts], self._ends["end"][lasts]
        )
        return _Relabelled(decoder, self._labels[firsts]), {"segments": segments}

    def _entities(self, tags: Integers) -> Integers:
        """The cells of the entities in legal tag sequences, which are padded with -1."""
        tags = np.maximum(tags, 0)
        opens = self._opens[tags]
        rows, starts = np.nonzero(opens & (tags > 0))
        closes = np.column_stack([opens[:, 1:], np.ones(len(tags), np.bool_)])
        ends = np.nonzero(closes & (tags > 0))[1] + 1
        return np.column_stack([rows, starts, ends, self._labels[tags[rows, starts]]])

    def _inside(self, tag_scores: Floats, cells: Integers) -> tuple[Floats, Integers, Integers]:
        """Each entity's score for its tags and the transitions between them, and its first and last tag."""
        rows, starts, ends, labels = cells.T
        only, first, middle, last = self._roles[labels].T
        widths, follows = ends - starts, self._transitions
        first, last = np.where(widths == 1, only, first), np.where(widths == 1, only, last)
        sums = tag_scores.cumsum(axis=1, dtype=np.float64)
        middles = sums[rows, np.maximum(ends - 2, starts), middle] - sums[rows, starts, middle]
        through = follows[first, middle] + np.maximum(widths - 3, 0) * follows[middle, middle] + follows[middle, last]
        rest = tag_scores[rows, ends - 1, last] + middles + np.where(widths == 2, follows[first, last], through)
        return tag_scores[rows, starts, first] + np.where(widths > 1, rest, 0), first, last

    def _marginals(self, tag_scores: Floats, lengths: Integers, cells: Integers) -> Floats:
        """The exact marginal of each entity: its own tags, followed by one that does not continue it."""
        alpha, beta, log_z = chain.messages(tag_scores, self._transitions, lengths, **self._ends)
        inside, first, last = self._inside(tag_scores, cells)
        rows, starts, ends, _ = cells.T
        before = alpha[rows, starts, first] - tag_scores[rows, starts, first]
        following = np.minimum(ends, lengths[rows] - 1)
        after = np.full(len(cells), -np.inf)
        for tag in np.flatnonzero(self._opens):
            onward = self._transitions[last, tag] + tag_scores[rows, following, tag] + beta[rows, following, tag]
            after = np.logaddexp(after, onward)
        marginals: Floats = np.exp(before + inside + np.where(ends == lengths[rows], 0, after) - log_z[rows])
        return marginals


@dataclass(frozen=True)
class _Relabelled(Decoder):
    """A decoder whose labels stand for other labels."""

    decoder: Decoder
    labels: Integers

    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None) -> Decoded:
        chosen, likely = self.decoder.decode(scores, lengths, floor)
        return Decoded(
            chosen._replace(cells=self._relabel(chosen.cells)),
            likely and likely._replace(cells=self._relabel(likely.cells)),
        )

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        return [path._replace(spans=self._relabel(path.spans)) for path in self.decoder.paths(scores, count)]

    def _relabel(self, spans: Integers) -> Integers:
        return np.column_stack([spans[:, :-1], self.labels[spans[:, -1]]])
