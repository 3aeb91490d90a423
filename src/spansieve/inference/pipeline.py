"""The one path from documents to entities. Every job that predicts is a function of what `Pipeline.run` yields."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError
from spansieve.inference.constraints import Constraints, Query
from spansieve.inference.decoders import make_decoder
from spansieve.inference.decoders.base import Decoded, Decoder, Integers, NamedScores, Spans
from spansieve.inference.overrides import with_overrides
from spansieve.inference.readings import Reading, best_readings, sentence_readings
from spansieve.inference.scoring import Backend, score_sentences
from spansieve.options.prediction import PredictOptions
from spansieve.storage.config import ModelConfig
from spansieve.text.layout import Layout, lay_out
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.windows import DocumentPieces

T = TypeVar("T", Document, Query)

_LOOK_AHEAD_CHARACTERS = 200_000
_KEPT_PIPELINES = 16


class LikelySpan(NamedTuple):
    entity: Entity  # its score is calibrated
    marginal: float  # the model's own probability


@dataclass
class Prediction:
    """What a model makes of one document."""

    document: Document  # as it was given
    layout: Layout
    entities: list[Entity]  # the answer, in no order
    likely: list[LikelySpan] = field(default_factory=list)  # chosen or not; only if a floor was given
    readings: list[Reading] = field(default_factory=list)  # best first; only if some were asked for

    def annotated(self) -> Document:
        return replace(self.document, entities=self.entities)


@dataclass(frozen=True)
class LoadedModel:
    config: ModelConfig
    tokenizer: PieceTokenizer
    backend: Backend
    _pipelines: dict[PredictOptions, "Pipeline"] = field(default_factory=dict, init=False, repr=False, compare=False)

    def pipeline(self, options: PredictOptions = PredictOptions()) -> "Pipeline":  # noqa: B008  (it is frozen)
        """The model under these options. Recent ones are kept, so a loop of calls checks and warns once."""
        if (pipeline := self._pipelines.get(options)) is None:
            if len(self._pipelines) >= _KEPT_PIPELINES:
                self._pipelines.clear()
            pipeline = self._pipelines[options] = Pipeline(self, options)
        return pipeline


@dataclass
class _DocumentState:
    prediction: Prediction
    constraints: Constraints
    sentence_readings: list[list[Reading]] = field(default_factory=list)


@dataclass(frozen=True)
class _Scored:
    """A batch of sentences, ready to be decoded."""

    sentences: list[tuple[_DocumentState, int]]
    decoder: Decoder
    scores: NamedScores
    lengths: Integers

    def one_by_one(self) -> Iterator["_Scored"]:
        for row, length in enumerate(self.lengths):
            scores = {name: array[row : row + 1, :length] for name, array in self.scores.items()}
            yield _Scored(self.sentences[row : row + 1], self.decoder, scores, self.lengths[row : row + 1])


class Pipeline:
    """A model together with one call's options."""

    def __init__(self, model: LoadedModel, options: PredictOptions) -> None:
        options.check_labels(model.config.labels)
        self._tokenizer, self._backend, self._options = model.tokenizer, model.backend, options
        self.config = config = with_overrides(model.config, options)
        self.decoder = make_decoder(config, model.backend.transitions())
        self._threshold_floor = None if options.threshold is None else config.calibration.floor(options.threshold)

    def run(self, queries: Iterable[Query], floor: float | None = None, readings: int = 0) -> Iterator[Prediction]:
        """Yield each document's prediction, in order and in bounded memory.

        With `floor`, it also has every span whose marginal is at least that. With `readings`, up to so many of them.
        """
        lowest = min((each for each in (floor, self._threshold_floor) if each is not None), default=None)
        for group in look_ahead_groups(queries, self._options.look_ahead):
            states = [self._start(query) for query in group]
            for batch in self._score(states, candidates_only=lowest is None and not readings):
                self._add_spans(batch, batch.decoder.decode(batch.scores, batch.lengths, lowest), floor)
                if readings:
                    self._add_readings(batch, readings)
            for state in states:
                if readings:
                    state.prediction.readings = best_readings(
                        state.sentence_readings, state.constraints.forced, readings
                    )
                yield state.prediction

    def annotate(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Yield each document with the model's entities, under no constraints."""
        return map(Prediction.annotated, self.run(map(Query, documents)))

    def _start(self, query: Query) -> _DocumentState:
        layout = lay_out(query.document, self.config.splitter)
        constraints = Constraints(query, layout, self.config.labels, self.decoder)
        return _DocumentState(Prediction(query.document, layout, list(constraints.forced)), constraints)

    def _score(self, states: Sequence[_DocumentState], candidates_only: bool) -> Iterator[_Scored]:
        """Score every sentence once. One with constraints comes in a batch of its own."""
        spec, features = self.config.spec, self.config.features.values()
        sentences, inputs = [], []
        for state in states:
            text, layout = state.prediction.document.text, state.prediction.layout
            pieces = DocumentPieces(text, layout, self._tokenizer, spec.window, spec.context, features)
            sentences += [(state, sentence) for sentence in range(len(layout.sentences))]
            inputs += [(pieces, words) for words in layout.sentences]
        for indices, scores, lengths in score_sentences(self._backend, inputs, spec.max_width, candidates_only):
            batch = _Scored([sentences[index] for index in indices], self.decoder, scores, lengths)
            permitted = [state.constraints.permitted(sentence) for state, sentence in batch.sentences]
            if not any(permitted):
                yield batch
                continue
            for alone, permits in zip(batch.one_by_one(), permitted, strict=True):
                if permits is None:
                    yield alone
                else:
                    yield _Scored(alone.sentences, *self.decoder.restrict(alone.scores, permits), alone.lengths)

    def _add_spans(self, batch: _Scored, decoded: Decoded, floor: float | None) -> None:
        threshold = self._options.threshold
        chosen = decoded.chosen if threshold is None else _with_additions(decoded, batch.decoder)
        for prediction, entity, _ in self._entities(batch, chosen):
            if (entity.score or 0) >= (threshold or 0):
                prediction.entities.append(entity)
        if floor is not None and decoded.likely is not None:
            for prediction, entity, marginal in self._entities(batch, decoded.likely):
                if marginal >= floor:
                    prediction.likely.append(LikelySpan(entity, marginal))

    def _add_readings(self, batch: _Scored, count: int) -> None:
        def entities(sentence: _Scored, spans: Spans) -> list[Entity]:
            return [entity for _, entity, _ in self._entities(sentence, spans)]

        for alone in batch.one_by_one():
            ((state, _),) = alone.sentences
            state.sentence_readings.append(
                sentence_readings(alone.decoder, alone.scores, count, partial(entities, alone))
            )

    def _entities(self, batch: _Scored, spans: Spans) -> Iterator[tuple[Prediction, Entity, float]]:
        """The spans of the wanted labels as entities with calibrated scores, each with its marginal."""
        scores = self.config.calibration.apply(spans.marginals).tolist()
        for (row, first, last, number), score, marginal in zip(
            spans.cells.tolist(), scores, spans.marginals.tolist(), strict=True
        ):
            label = self.config.labels[number - 1]
            if self._options.labels is None or label in self._options.labels:
                state, sentence = batch.sentences[row]
                prediction = state.prediction
                offset = prediction.layout.sentences[sentence][0]
                start, end = prediction.layout.characters(offset + first, offset + last)
                yield prediction, Entity(start, end, prediction.document.text[start:end], label, score), marginal


def _with_additions(decoded: Decoded, decoder: Decoder) -> Spans:
    """The decoder's spans and then, best first, the likely ones that conflict with none before them.

    A decoder's span that the threshold will drop still keeps others out. If it did not, lowering the
    threshold could remove an entity.
    """
    chosen, likely = decoded
    if likely is None:
        return chosen
    covering: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    cells, marginals = (
        np.concatenate([chosen.cells, likely.cells]),
        np.concatenate([chosen.marginals, likely.marginals]),
    )
    order = [*range(len(chosen.cells)), *(len(chosen.cells) + np.argsort(-likely.marginals, kind="stable")).tolist()]
    kept = []
    for index, (row, start, end, _) in zip(order, cells[order].tolist(), strict=True):
        words = range(start, end)
        if not any(decoder.conflict((start, end), other) for word in words for other in covering[row, word]):
            kept.append(index)
            for word in words:
                covering[row, word].append((start, end))
    return Spans(cells[kept], marginals[kept])


def look_ahead_groups(items: Iterable[T], most: int) -> Iterator[list[T]]:
    """Runs of items whose documents are read together to form batches."""
    group: list[T] = []
    size = 0
    try:
        for item in items:
            group.append(item)
            size += len((item.document if isinstance(item, Query) else item).text)
            if len(group) >= most or size >= _LOOK_AHEAD_CHARACTERS:
                yield group
                group, size = [], 0
    except InputError:
        yield group  # the documents before a bad record still get their answers
        raise
    yield group
