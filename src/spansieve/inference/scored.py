"""Sentences between the network and the decoder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from spansieve.inference.constraints import Constraints
from spansieve.inference.decoders.base import Decoded, Decoder, Integers, NamedScores, ScoredPassage, only_length
from spansieve.inference.decoders.local import SpanDecoder
from spansieve.inference.prediction import Prediction
from spansieve.inference.readings import Reading


@dataclass(eq=False)
class DocumentState:
    prediction: Prediction
    constraints: Constraints
    sentence_readings: list[list[Reading]] = field(default_factory=list)


Sentence = tuple[DocumentState, int]  # with its number in the document


@dataclass(frozen=True)
class ScoredBatch:
    """A batch of sentences, ready to be decoded."""

    sentences: list[Sentence]
    decoder: Decoder
    scores: NamedScores
    lengths: Integers

    def one_by_one(self) -> Iterator["ScoredBatch"]:
        for row, length in enumerate(self.lengths):
            scores = {name: array[row : row + 1, :length] for name, array in self.scores.items()}
            yield ScoredBatch(self.sentences[row : row + 1], self.decoder, scores, self.lengths[row : row + 1])

    def restricted(self) -> Iterator["ScoredBatch"]:
        """The batch under its sentences' constraints. One that has any comes in a batch of its own."""
        permitted = [state.constraints.permitted(sentence) for state, sentence in self.sentences]
        if not any(permitted):
            yield self
            return
        for alone, permits in zip(self.one_by_one(), permitted, strict=True):
            if permits is None:
                yield alone
            else:
                yield ScoredBatch(alone.sentences, *self.decoder.restrict(alone.scores, permits), alone.lengths)

    def decode(self, floor: float | None, best_only: bool = False) -> Decoded:
        return self.decoder.decode(self.scores, self.lengths, floor, best_only)


@dataclass(frozen=True)
class LongSentence:
    """One long sentence, whose passages are scored as the decoder asks for them, and never held together."""

    sentences: list[Sentence]
    decoder: SpanDecoder
    passages: Callable[[], Iterator[ScoredPassage]]

    def decode(self, floor: float | None, best_only: bool = False) -> Decoded:
        return self.decoder.decode_passages(map(self._restricted, self.passages()), floor, best_only)

    def _restricted(self, passage: ScoredPassage) -> ScoredPassage:
        ((state, sentence),) = self.sentences
        first = state.prediction.layout.sentences[sentence][0] + passage.offset
        permits = state.constraints.permitted(sentence, (first, first + only_length(passage.scores)[0]))
        if permits is None:
            return passage
        return passage._replace(scores=self.decoder.restrict(passage.scores, permits)[1])
