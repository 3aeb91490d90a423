"""The short cuts of a light model give what the general way does."""

import numpy as np
import pytest

from spansieve.inference.decoders.base import SievedScores
from spansieve.inference.decoders.filtered import FilteredDecoder
from spansieve.inference.decoders.local import FlatDecoder, NestedDecoder, SpanDecoder
from spansieve.structures import select
from spansieve.text.batches import make_batch, word_batches
from spansieve.text.windows import Passage, Window

DECODERS = [SpanDecoder(), NestedDecoder(), *map(FlatDecoder, ["greedy", "sum", "mean"]), FilteredDecoder(np.eye(4))]


def random_scores(rng):
    words, width = 9, 3
    fits = np.broadcast_to(np.arange(words)[:, None] + np.arange(width) < words, (5, words, width))
    places = np.flatnonzero(fits & (rng.random(fits.shape) < rng.choice([0, 0.1, 0.6])))
    given = {name: rng.normal(0, 2, (len(places), 4)).astype(np.float32) for name in ("local", "global")}
    return SievedScores(fits.shape, places, given), np.append(rng.integers(1, words, 4), words)


@pytest.mark.parametrize("decoder", DECODERS)
def test_sieved_scores_decode_as_the_whole_arrays_do(decoder):
    rng, found = np.random.default_rng(0), 0
    for _ in range(30):
        (sieved, lengths), bias = random_scores(rng), rng.normal(size=(5, 9, 4)).astype(np.float32)
        short, long = (decoder.decode(decoder.biased(each, bias), lengths, 0.05) for each in (sieved, dict(sieved)))
        for one, other in zip(short, long, strict=True):
            assert one.cells.tolist() == other.cells.tolist()
            assert one.marginals == pytest.approx(other.marginals, abs=1e-4)
        found += len(short.chosen.cells)
    assert found > 100


def test_greedy_over_a_batch_is_select_on_each_sentence():
    rng = np.random.default_rng(1)
    for _ in range(30):
        scores, lengths = random_scores(rng)
        every, expected = SpanDecoder().decode(scores, lengths, None).chosen, []
        for own in (every.only(every.cells[:, 0] == row) for row in range(5)):
            expected += own.cells[select(own.cells[:, 1:3], own.marginals, "greedy")].tolist()
        assert FlatDecoder("greedy").decode(scores, lengths, None).chosen.cells.tolist() == expected


def test_batches_of_words_are_those_that_passages_would_give():
    rng = np.random.default_rng(2)
    sentences = [tuple(f"{row}.{word}" for word in range(size)) for row, size in enumerate(rng.integers(1, 70, 200))]
    batches = list(word_batches(sentences, 64))
    assert sorted(index for members, _ in batches for index in members) == list(range(200))
    for members, batch in batches:
        own = [sentences[index] for index in members]
        general = make_batch([Passage(len(each), (), (Window(each, tuple(range(len(each)))),)) for each in own])
        for name in ("pieces", "mask", "firsts", "features", "lengths"):
            assert np.array_equal(getattr(batch, name), getattr(general, name)), name
        assert batch.mask.size <= 64 or len(members) == 1
