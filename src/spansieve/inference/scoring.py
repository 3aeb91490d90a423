"""Running the network over sentences of any length."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from spansieve.core.document import Range
from spansieve.core.errors import NotFiniteError
from spansieve.inference.decoders.base import Floats, Integers, NamedScores
from spansieve.text.batches import Batch, Batching, group_by_length, make_batch
from spansieve.text.windows import PASSAGE_WORDS, DocumentPieces


class Backend(Protocol):
    """A network, seen from outside: arrays in, arrays out."""

    batching: Batching
    depends_on_batch: bool  # whether batch neighbours change a sentence's scores by more than rounding

    def scores(self, batch: Batch, candidates_only: bool = False) -> NamedScores:
        """Score a batch. With `candidates_only`, a span that the filter rejects need only have scores that say so."""

    def transitions(self) -> Floats: ...


def score_sentences(
    backend: Backend, sentences: Sequence[tuple[DocumentPieces, Range]], max_width: int, candidates_only: bool
) -> Iterator[tuple[list[int], NamedScores, Integers]]:
    """Batches of whole sentences, in any order: their indices, their scores and their lengths."""
    network = partial(_checked_scores, backend, candidates_only=candidates_only)
    short, passages = [], []
    for index, (pieces, (first, last)) in enumerate(sentences):
        if last - first <= PASSAGE_WORDS:
            short.append(index)
            passages.append(pieces.passage((first, last), (first, last)))
        else:
            yield [index], _score_long(network, pieces, (first, last), max_width), np.array([last - first])
    for group in group_by_length(passages, backend.batching):
        batch = make_batch([passages[member] for member in group], backend.batching.packs)
        yield [short[member] for member in group], network(batch), batch.lengths


def _score_long(
    network: Callable[[Batch], NamedScores], pieces: DocumentPieces, sentence: Range, max_width: int
) -> NamedScores:
    """Join the passages' scores, so that one decode runs across them. Every span lies whole in its start's passage."""
    first, last = sentence
    joined: dict[str, Floats] = {}
    stride = PASSAGE_WORDS - max_width + 1
    for start in range(first, last, stride):
        passage = pieces.passage(sentence, (start, min(start + PASSAGE_WORDS, last)))
        for name, scores in network(make_batch([passage])).items():
            if name not in joined:
                joined[name] = np.empty((1, last - first, *scores.shape[2:]), scores.dtype)
            joined[name][:, start - first : start - first + stride] = scores[:, :stride]
    return joined


def _checked_scores(backend: Backend, batch: Batch, candidates_only: bool) -> NamedScores:
    """Score a batch, refusing NaN: it would decode as "no entities", which looks like an answer."""
    scores = backend.scores(batch, candidates_only)
    if not all(array.max() < np.inf for array in scores.values()):
        raise NotFiniteError(
            "The model's scores are NaN or infinite. Try --precision float32; if that fails, its weights are damaged."
        )
    return scores
