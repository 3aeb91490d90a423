"""The checked arguments of a semi-Markov model. A chain is the same model with segments one word wide."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spansieve.structures import _arrays
from spansieve.structures._arrays import Floats, Ints, ScoreArray


class Lattice(NamedTuple):
    scores: ScoreArray  # (B, N, K, C)
    transitions: Floats  # (C, C)
    lengths: Ints  # (B,)
    start: Floats  # (C,)
    end: Floats  # (C,)


def of_spans(
    scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike, start: ArrayLike | None, end: ArrayLike | None
) -> Lattice:
    cells = _arrays.dense_scores("scores", scores)
    size = cells.shape[3]
    return Lattice(
        cells,
        _arrays.floats("transitions", transitions, (size, size)),
        _arrays.row_lengths(lengths, cells),
        np.zeros(size) if start is None else _arrays.floats("start", start, (size,)),
        np.zeros(size) if end is None else _arrays.floats("end", end, (size,)),
    )


def of_words(
    scores: ArrayLike, transitions: ArrayLike, lengths: ArrayLike, start: ArrayLike | None, end: ArrayLike | None
) -> Lattice:
    cells = _arrays.dense_scores("scores", scores, _arrays.WORD_AXES)
    return of_spans(cells[:, :, None], transitions, lengths, start, end)
