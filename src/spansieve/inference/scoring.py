"""Running the network over sentences of any length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from spansieve.core.document import Range
from spansieve.core.errors import InputError, NotFiniteError
from spansieve.inference.decoders.base import Floats, Integers, NamedScores, ScoredPassage, SievedScores
from spansieve.storage.config import ModelConfig
from spansieve.text.batches import Batch, Batching, group_by_length, make_batch, word_batches
from spansieve.text.windows import PASSAGE_WORDS, DocumentPieces

BATCH_SCORES = 1 << 24  # a head holds about ten arrays of this size; only many labels and a great width reach it

MOST_BYTES = 1_250_000_000

# What decoding holds for each score, in bytes.
_FOR_A_TAG, _FOR_A_SPAN, _FOR_A_CONSTRAINED_SPAN, _FOR_READINGS = 30, 14, 20, 48
_FOR_A_CONSTRAINED_LABEL = 24 * 150  # a chain becomes a segmentation, with spans of up to 24 words


class Backend(Protocol):
    """A network, seen from outside: arrays in, arrays out."""

    batching: Batching

    def scores(self, batch: Batch, candidates_only: bool = False) -> NamedScores:
        """Score a batch. With `candidates_only`, a span that the filter rejects need only have scores that say so."""

    def transitions(self) -> Floats: ...


def check_length(place: str, words: int, config: ModelConfig, constrained: bool, readings: bool) -> None:
    """Refuse a sentence whose scores would not fit in `MOST_BYTES`, before any of them is made."""
    spec, labels = config.spec, len(config.labels) + 1
    if spec.kind.has_width_limit:
        each = _FOR_READINGS if readings else _FOR_A_CONSTRAINED_SPAN if constrained else _FOR_A_SPAN
        a_word = (spec.max_width * each + _FOR_A_TAG) * labels
    else:
        a_word = config.tags.size * _FOR_A_TAG + labels * _FOR_A_CONSTRAINED_LABEL * (constrained or readings)
    if words > (most := max(MOST_BYTES // a_word, PASSAGE_WORDS)):
        purpose = " for readings" if readings else " under constraints" if constrained else ""
        raise InputError(
            f"{place}: a sentence has {words:,} words, and this {spec.model} model's limit{purpose} is {most:,}, "
            f"which take {MOST_BYTES / 1e9:g} GB to decode. Break it up with blank lines, give the document's "
            "`sentences`, or make a document of each line with --lines."
        )


def score_sentences(
    backend: Backend, sentences: Sequence[tuple[DocumentPieces, Range]], scores_a_word: int, candidates_only: bool
) -> Iterator[tuple[list[int], NamedScores, Integers]]:
    """Yield batches of sentences of one passage each, in any order: their indices, their scores and their lengths."""
    batching = replace(backend.batching, pieces=min(backend.batching.pieces, BATCH_SCORES // scores_a_word))
    if sentences and sentences[0][0].are_bare_words:
        batches = word_batches([own.pieces[first:last] for own, (first, last) in sentences], batching.pieces)
    else:
        passages = [pieces.passage(words, words) for pieces, words in sentences]
        groups = group_by_length(passages, batching)
        batches = ((group, make_batch([passages[member] for member in group], batching.packs)) for group in groups)
    for group, batch in batches:
        yield group, _checked_scores(backend, batch, candidates_only), batch.lengths


def score_passages(
    backend: Backend, pieces: DocumentPieces, sentence: Range, max_width: int, candidates_only: bool
) -> Iterator[ScoredPassage]:
    """Yield a long sentence's scores, a passage at a time. Every span lies whole in its start's passage."""
    first, last = sentence
    stride = PASSAGE_WORDS - max_width + 1
    for start in range(first, last, stride):
        passage = pieces.passage(sentence, (start, min(start + PASSAGE_WORDS, last)))
        yield ScoredPassage(start - first, stride, _checked_scores(backend, make_batch([passage]), candidates_only))


def joined(passages: Iterable[ScoredPassage], length: int) -> NamedScores:
    """Return the scores of a whole sentence, so that one decode runs across its passages."""
    whole: dict[str, Floats] = {}
    for offset, starts, scores in passages:
        for name, array in scores.items():
            if name not in whole:
                whole[name] = np.empty((1, length, *array.shape[2:]), array.dtype)
            whole[name][:, offset : offset + starts] = array[:, :starts]
    return whole


def _checked_scores(backend: Backend, batch: Batch, candidates_only: bool) -> NamedScores:
    """Score a batch, refusing NaN: it would decode as "no entities", which looks like an answer."""
    scores = backend.scores(batch, candidates_only)
    given = scores.given if isinstance(scores, SievedScores) else scores
    if not all(array.max(initial=0) < np.inf for array in given.values()):
        raise NotFiniteError(
            "The model's scores are NaN or infinite. Try --precision float32; if that fails, its weights are damaged."
        )
    return scores
