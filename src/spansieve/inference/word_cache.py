"""The vectors of the words seen lately, for an encoder in which a word's first vector depends on the word alone."""

import threading
from collections.abc import Callable, Sequence
from itertools import compress, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spansieve.inference.decoders.base import Floats, Integers
from spansieve.text.batches import Batch
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.word_codes import word_codes

CACHED_WORDS = 1 << 16
NEW_VECTORS = "new_vectors"  # the name of a network's output
_LONGEST_WORD = 64  # characters; a longer one would seldom come again, and its text would stay in memory
_ROWS = 4  # new words come in multiples of this, since a product with fewer rows is summed in another order

# Takes the batch's pieces as rows of the known vectors and then of the new words' codes, and those two arrays.
Run = Callable[[Integers, Floats, Integers], dict[str, Floats]]


class WordCache:
    """When it is full it starts afresh: the common words are back within a few sentences. Threads may share it."""

    def __init__(self, tokenizer: PieceTokenizer, size: int) -> None:
        self._tokenizer, self._size, self._lock = tokenizer, size, threading.Lock()
        self._stored = self._empty()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tokenizer, self._size)

    def scores(self, batch: Batch, run: Run) -> dict[str, Floats]:
        row_of, vectors = self._stored
        rows = np.fromiter(map(row_of.get, batch.spellings, repeat(-1)), np.int64, len(batch.spellings))
        is_new = rows < 0
        new = list(compress(batch.spellings, is_new.tolist()))
        places = np.where(is_new, len(rows) - len(new) + is_new.cumsum(), (~is_new).cumsum()) - 1
        padded = new + ["a"] * (_ROWS - len(new) % _ROWS)
        outputs = run(places[batch.pieces], vectors[rows[~is_new]], word_codes(padded, self._tokenizer))
        self._add(new, outputs.pop(NEW_VECTORS))
        return outputs

    def _add(self, words: Sequence[str], new: Floats) -> None:
        with self._lock:
            if len(self._stored[0]) + len(words) > CACHED_WORDS:
                self._stored = self._empty()  # another thread may still be reading the old one
            row_of, vectors = self._stored
            kept = [
                i for i, word in enumerate(words[:CACHED_WORDS]) if len(word) <= _LONGEST_WORD and word not in row_of
            ]
            vectors[len(row_of) : len(row_of) + len(kept)] = new[kept]
            row_of.update(zip([words[index] for index in kept], count(len(row_of))))

    def _empty(self) -> tuple[dict[str, int], NDArray[np.float32]]:
        return {}, np.empty((CACHED_WORDS, self._size), np.float32)
