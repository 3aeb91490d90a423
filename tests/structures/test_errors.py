"""Kernels do not check bounds, so every bad argument must be stopped before one, with a message that helps."""

import re

import numpy as np
import pytest

from spansieve.structures import chain, filtered, nested, select, semi_markov

SCORES, MOVES, SPANS = np.zeros((2, 4, 3, 5)), np.zeros((5, 5)), [(0, 1), (1, 3)]

BAD_CALLS = {
    "scores: expected shape (batch, words, widths, labels)": lambda: semi_markov.best_path(SCORES[0], MOVES, [4, 4]),
    "with some widths and labels, received (2, 4, 0, 5)": lambda: semi_markov.best_path(
        SCORES[:, :, :0], MOVES, [4, 4]
    ),
    "(batch, words, tags) with some tags, received (2, 4, 3, 5)": lambda: chain.marginals(SCORES, MOVES, [4, 4]),
    "transitions: expected shape (5, 5), received (4, 5)": lambda: semi_markov.marginals(SCORES, MOVES[1:], [4, 4]),
    "start: expected shape (5,), received (1,)": lambda: semi_markov.marginals(SCORES, MOVES, [4, 4], start=[0]),
    "end: expected shape (5,), received ()": lambda: semi_markov.marginals(SCORES, MOVES, [4, 4], end=0),
    "lengths: expected shape (2,), received (1,)": lambda: semi_markov.log_partition(SCORES, MOVES, [4]),
    "lengths: expected values from 0 to 4, received 1 to 5": lambda: filtered.sieve(SCORES, [1, 5]),
    "lengths: expected values from 0 to 4, received -1 to 2": lambda: filtered.sieve(SCORES, [-1, 2]),
    "lengths: expected integers, received float64": lambda: filtered.sieve(SCORES, [1.5, 2]),
    "global_scores: expected shape (2, 4, 3, 5)": lambda: filtered.decode_batch(SCORES, SCORES[:1], MOVES, [4, 4]),
    "scores that were sieved": lambda: filtered.marginals_batch(
        filtered.decode_batch(SCORES + np.arange(5), SCORES, MOVES, [4, 4]), SCORES[:, :2], MOVES
    ),
    "spans: expected shape (spans, 2), received (1, 3)": lambda: select([(0, 1, 2)], [1], "sum"),
    "(ends are exclusive), received [2, 2]": lambda: nested.best_set([(2, 2)], [1]),
    "weights: expected shape (2,), received (1,)": lambda: select(SPANS, [1], "greedy"),
    "method: expected one of greedy, sum, mean, received 'max'": lambda: select(SPANS, [1, 1], "max"),
    "labels: expected values from 0 to 4, received 0 to 5": lambda: filtered.best_path(SPANS, [0, 5], [1, 1], MOVES),
    "transitions: expected shape (4, 4), received (4, 5)": lambda: filtered.best_path(SPANS, [0, 1], [1, 1], MOVES[1:]),
    "k: expected 0 or more, received -1": lambda: nested.k_best(SPANS, [1, 1], -1),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_arguments(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        BAD_CALLS[message]()
