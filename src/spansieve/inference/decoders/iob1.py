"""Decoding a tagger that may have learnt BIO or IOB1. Their tags have the same names, so only its scores can tell.

In BIO every entity opens with B. In IOB1 it opens with I, unless it directly follows another of its label.
"""

from dataclasses import dataclass

import numpy as np

from spansieve.inference.decoders import base
from spansieve.inference.decoders.base import Decoded, Decoder, Floats, Integers, NamedScores, Permitted, ScoredPath


@dataclass(frozen=True)
class BioOrIob1Decoder(Decoder):
    bio: Decoder

    def decode(self, scores: NamedScores, lengths: Integers, floor: float | None, best_only: bool = False) -> Decoded:
        return self.bio.decode(_as_bio(scores, lengths), lengths, floor, best_only)

    def paths(self, scores: NamedScores, count: int) -> list[ScoredPath]:
        return self.bio.paths(_as_bio(scores, base.only_length(scores)), count)

    def restrict(self, scores: NamedScores, permitted: Permitted) -> tuple[Decoder, NamedScores]:
        return self.bio.restrict(_as_bio(scores, base.only_length(scores)), permitted)

    def biased(self, scores: NamedScores, bias: Floats) -> NamedScores:
        return self.bio.biased(scores, bias)


def _as_bio(scores: NamedScores, lengths: Integers) -> NamedScores:
    """Rewrite the sentences that are in IOB1, so that their best BIO path is conlleval's reading of their best tags."""
    tags = scores["tags"]  # (sentences, words, tags): O, and then each label's B and I
    rows = np.flatnonzero(_odds_of_iob1(tags, lengths) > 0)
    if not len(rows):
        return scores
    rewritten, iob1 = tags.copy(), tags[rows]
    begin, inside = iob1[..., 1::2], iob1[..., 2::2]
    by_label = np.concatenate([iob1[..., :1], np.maximum(begin, inside)], axis=-1)
    # An I opens an entity unless the word before has its label, so it loses that label's lead there.
    lead = np.maximum(by_label - np.partition(by_label, -2)[..., -2:-1], 0)[..., 1:]
    rewritten[rows, :, 1::2] = np.maximum(begin, inside - np.pad(lead[:, :-1], ((0, 0), (1, 0), (0, 0))))
    return {"tags": rewritten}


def _odds_of_iob1(tags: Floats, lengths: Integers) -> Floats:
    """Each sentence's log-odds of IOB1 against BIO: how much it prefers I to B where a new label starts."""
    labels = (tags.argmax(axis=-1) + 1) // 2
    starts = (labels > 0) & (np.diff(labels, prepend=0) != 0) & (np.arange(tags.shape[1]) < lengths[:, None])
    rows, words = np.nonzero(starts)
    inside = 2 * labels[rows, words]
    return np.bincount(rows, tags[rows, words, inside] - tags[rows, words, inside - 1], len(tags)).astype(np.float64)
