"""Running the network over sentences of any length."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from spansieve.core.document import Range
from spansieve.core.errors import NotFiniteError
from spansieve.inference.decoders.base import Floats, Integers, Scores
from spansieve.text.batches import Batch, group_by_length, make_batch
from spansieve.text.windows import PASSAGE_WORDS, DocumentPieces


class Backend(Protocol):
    """A network, seen from outside: arrays in, arrays out."""

    def scores(self, batch: Batch) -> Scores: ...

    def transitions(self) -> Floats: ...


def score_sentences(
    backend: Backend, sentences: Sequence[tuple[DocumentPieces, Range]], max_width: int
) -> Iterator[tuple[list[int], Scores, Integers]]:
    """Batches of whole sentences, in any order: their indices, their scores and their lengths."""
    short, passages = [], []
    for index, (pieces, (first, last)) in enumerate(sentences):
        if last - first <= PASSAGE_WORDS:
            short.append(index)
            passages.append(pieces.passage((first, last), (first, last)))
        else:
            yield [index], _score_long(backend, pieces, (first, last), max_width), np.array([last - first])
    for group in group_by_length(passages):
        batch = make_batch([passages[member] for member in group])
        yield [short[member] for member in group], _checked_scores(backend, batch), batch.lengths


def _score_long(backend: Backend, pieces: DocumentPieces, sentence: Range, max_width: int) -> Scores:
    """Join the passages' scores, so that one decode runs across them. Every span lies whole in its start's passage."""
    first, last = sentence
    joined: dict[str, Floats] = {}
    stride = PASSAGE_WORDS - max_width + 1
    for start in range(first, last, stride):
        passage = pieces.passage(sentence, (start, min(start + PASSAGE_WORDS, last)))
        for name, scores in _checked_scores(backend, make_batch([passage])).items():
            if name not in joined:
                joined[name] = np.empty((1, last - first, *scores.shape[2:]), scores.dtype)
            joined[name][:, start - first : start - first + stride] = scores[:, :stride]
    return joined


def _checked_scores(backend: Backend, batch: Batch) -> Scores:
    """NaN would decode as "no entities", which looks like an answer."""
    scores = backend.scores(batch)
    if not all(array.max() < np.inf for array in scores.values()):
        raise NotFiniteError(
            "The model's scores are NaN or infinite. Try --precision float32; if that fails, its weights are damaged."
        )
    return scores
