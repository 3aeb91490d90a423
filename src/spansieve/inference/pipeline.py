"""The one path from documents to entities. Every job that predicts is a function of what `Pipeline.run` yields."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError
from spansieve.inference.constraints import Constraints, Query
from spansieve.inference.decoders import make_decoder
from spansieve.inference.decoders.base import Spans
from spansieve.inference.decoders.local import SpanDecoder
from spansieve.inference.prediction import LikelySpan, Prediction
from spansieve.inference.readings import best_readings, sentence_readings
from spansieve.inference.rules import constrained, with_rules_read
from spansieve.inference.scored import DocumentState, LongSentence, ScoredBatch, Sentence, are_gold, with_additions
from spansieve.inference.scoring import BATCH_SCORES, Backend, check_length, joined, score_passages, score_sentences
from spansieve.inference.votes import vote_weight, with_votes
from spansieve.options.prediction import OTHER_LABELS, PredictOptions
from spansieve.options.rules import Rules
from spansieve.options.settings import refuse_foreign, warn_of_idle
from spansieve.storage.config import ModelConfig
from spansieve.text.casing import lacks_case, probe_recase
from spansieve.text.layout import lay_out, split_together
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.ranges import Ranges
from spansieve.text.rules import Matcher, Matches, not_forbidden, without_conflicts
from spansieve.text.windows import PASSAGE_WORDS, DocumentPieces

T = TypeVar("T", Document, Query)

LEAST_MARGINAL = 1e-12
_LOOK_AHEAD_CHARACTERS = 200_000
_KEPT_PIPELINES = 16

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoadedModel:
    config: ModelConfig
    tokenizer: PieceTokenizer
    backend: Backend
    _pipelines: dict[PredictOptions, "Pipeline"] = field(default_factory=dict, init=False, repr=False, compare=False)

    def pipeline(self, options: PredictOptions = PredictOptions()) -> "Pipeline":  # noqa: B008  (it is frozen)
        """Return the model under these options. Recent ones are kept, so a loop of calls checks and warns once."""
        options = with_rules_read(options)
        if (pipeline := self._pipelines.get(options)) is None:
            if len(self._pipelines) >= _KEPT_PIPELINES:
                self._pipelines.clear()
            pipeline = self._pipelines[options] = Pipeline(self, options)
        return pipeline

    @cached_property
    def recase(self) -> str:
        """Which text in one case is recased. It may take a trial, so ask only when there is such text."""

        def annotate(documents: Sequence[Document], recase: str) -> Iterator[Document]:
            config = replace(self.config, spec=replace(self.config.spec, recase=recase))
            return replace(self, config=config).pipeline().annotate(documents)

        return probe_recase(annotate) if self.config.spec.recase == "unknown" else self.config.spec.recase


class Pipeline:
    """A model together with one call's options."""

    def __init__(self, model: LoadedModel, options: PredictOptions) -> None:
        options.check_labels(model.config.labels)
        self._tokenizer, self._backend, self._options = model.tokenizer, model.backend, options
        self._model = model
        self.config = config = _with_overrides(model.config, options)
        self.decoder = make_decoder(config, model.backend.transitions())
        self._vote_weight = vote_weight(config.spec, options.consistent)
        self.matcher = Matcher(options.rules) if isinstance(options.rules, Rules) else None
        self.rule_labels = options.rules.labels if isinstance(options.rules, Rules) else []
        thresholds = options.thresholds
        self._thresholds = {label: thresholds.get(label, thresholds.get(OTHER_LABELS)) for label in config.labels}
        self._threshold_floor = config.calibration.floor(min(thresholds.values())) if thresholds else None

    def run(
        self, queries: Iterable[Query], floor: float | None = None, readings: int = 0, with_gold: bool = False
    ) -> Iterator[Prediction]:
        """Yield each document's prediction, in order and in bounded memory.

        With `floor`, it also has every span whose marginal is at least that. `with_gold` adds those of the
        document's own entities, however unlikely. With `readings`, it has up to so many of them.
        """
        candidates_only = floor is None and self._threshold_floor is None and not readings and not self._vote_weight
        for group in look_ahead_groups(queries, self._options.look_ahead):
            splits = split_together([query.document for query in group], self.config.splitter)
            states = list(map(self._start, group, splits))
            for state in states:
                self._check_lengths(state, readings)
            for batch in self._score(states, candidates_only, readings):
                self._add_spans(batch, floor, with_gold)
                if readings and isinstance(batch, ScoredBatch):
                    self._add_readings(batch, readings)
            for state in states:
                if readings:
                    state.prediction.readings = best_readings(state.sentence_readings, state.forced, readings)
                yield state.prediction

    def annotate(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Yield each document with the model's entities, under no constraints."""
        return map(Prediction.annotated, self.run(map(Query, documents)))

    def _start(self, query: Query, split: Ranges | None) -> DocumentState:
        recase = self._recase(query.document.text)
        layout = lay_out(query.document, self.config.splitter, self._tokenizer, recase, split)
        own, labels = set(query.forced), self.config.labels
        if self.matcher or self._options.identifiers:
            query = constrained(query, self._matches(query.document.text), labels, self.decoder)
        constraints = Constraints(query, layout, labels, self.decoder)
        forced = [e for e in constraints.forced if self._is_wanted(e.label) or (e.start, e.end, e.label) in own]
        return DocumentState(Prediction(query.document, layout, list(forced)), constraints, forced)

    def _matches(self, text: str) -> Matches:
        """The user's rules come before the identifiers."""
        found, forbidden = self.matcher.find(text) if self.matcher else Matches([], [])
        if self._options.identifiers:
            from spansieve.privacy.identifiers import find_identifiers  # its patterns are slow to compile

            found += without_conflicts(not_forbidden(find_identifiers(text), forbidden))
        return Matches(found, forbidden)

    def _is_wanted(self, label: str) -> bool:
        return self._options.labels is None or label in self._options.labels

    def _recase(self, text: str) -> str:
        return self._model.recase if lacks_case(text, self._tokenizer) else self.config.spec.recase

    def _span_decoder(self, readings: int) -> SpanDecoder | None:
        """Give the decoder, if it needs no more of a long sentence than its candidates."""
        return self.decoder if isinstance(self.decoder, SpanDecoder) and not readings else None

    def _check_lengths(self, state: DocumentState, readings: int) -> None:
        document, layout = state.prediction.document, state.prediction.layout
        for sentence, (first, last) in enumerate(layout.sentences):
            if last - first > PASSAGE_WORDS and not self._span_decoder(readings):
                place, constrained = document.place(layout.words[first][0]), state.constraints.permitted(sentence)
                check_length(place, last - first, self.config, bool(constrained), bool(readings))

    def _score(
        self, states: Sequence[DocumentState], candidates_only: bool, readings: int
    ) -> Iterator[ScoredBatch | LongSentence]:
        """Yield every sentence once, with its constraints applied."""
        spec, features = self.config.spec, self.config.features.values()
        short: list[Sentence] = []
        pieces: dict[DocumentState, DocumentPieces] = {}
        for state in states:
            text, layout = state.prediction.document.text, state.prediction.layout
            pieces[state] = DocumentPieces.for_model(text, layout, self._tokenizer, spec, features)
            for number, (first, last) in enumerate(layout.sentences):
                if last - first <= PASSAGE_WORDS:
                    short.append((state, number))
                else:
                    yield from self._score_long((state, number), pieces[state], candidates_only, readings)
        scores_a_word = (spec.max_width if spec.kind.has_width_limit else 1) * (len(self.config.labels) + 1)

        def score(sentences: Sequence[Sentence]) -> Iterator[ScoredBatch]:
            inputs = [(pieces[state], state.prediction.layout.sentences[number]) for state, number in sentences]
            for indices, scores, lengths in score_sentences(self._backend, inputs, scores_a_word, candidates_only):
                yield ScoredBatch([sentences[index] for index in indices], self.decoder, scores, lengths)

        if self._vote_weight:
            room = BATCH_SCORES // scores_a_word
            batches = with_votes(short, score, self._vote_weight, len(self.config.labels) + 1, room)
        else:
            batches = score(short)
        for batch in batches:
            yield from batch.restricted()

    def _score_long(
        self, sentence: Sentence, pieces: DocumentPieces, candidates_only: bool, readings: int
    ) -> Iterator[ScoredBatch | LongSentence]:
        state, number = sentence
        first, last = words = state.prediction.layout.sentences[number]
        passages = partial(score_passages, self._backend, pieces, words, self.config.spec.max_width, candidates_only)
        if decoder := self._span_decoder(readings):
            yield LongSentence([sentence], decoder, passages)
        else:
            scores = joined(passages(), last - first)
            yield from ScoredBatch([sentence], self.decoder, scores, np.array([last - first])).restricted()

    def _add_spans(self, batch: ScoredBatch | LongSentence, floor: float | None, with_gold: bool) -> None:
        if floor is not None or self._threshold_floor is None:
            chosen, likely = batch.decode(LEAST_MARGINAL if with_gold else floor)
            if likely is not None and with_gold:
                is_gold = are_gold(likely.cells, batch.sentences, self.config.labels)
                likely = likely.only(is_gold | (likely.marginals >= (floor or 0)))
            for prediction, entity, marginal in () if likely is None else self._entities(batch, likely):
                prediction.likely.append(LikelySpan(entity, marginal))
        if self._threshold_floor is not None:
            may_be_added = np.array([False, *(self._thresholds[label] is not None for label in self.config.labels)])
            chosen = with_additions(batch.decode(self._threshold_floor, best_only=True), batch.decoder, may_be_added)
        for prediction, entity, _ in self._entities(batch, chosen):
            if (entity.score or 0) >= (self._thresholds[entity.label] or 0):
                prediction.entities.append(entity)

    def _add_readings(self, batch: ScoredBatch, count: int) -> None:
        def entities(sentence: ScoredBatch, spans: Spans) -> list[Entity]:
            return [entity for _, entity, _ in self._entities(sentence, spans)]

        for alone in batch.one_by_one():
            ((state, _),) = alone.sentences
            state.sentence_readings.append(
                sentence_readings(alone.decoder, alone.scores, count, partial(entities, alone))
            )

    def _entities(self, batch: ScoredBatch | LongSentence, spans: Spans) -> Iterator[tuple[Prediction, Entity, float]]:
        """Yield the spans of the wanted labels as entities with calibrated scores, each with its marginal."""
        labels, wanted = self.config.labels, self._options.labels
        if wanted is not None:
            spans = spans.only(np.array([False, *(label in wanted for label in labels)])[spans.cells[:, 3]])
        scores, sentences = self.config.calibration.apply(spans.marginals).tolist(), batch.sentences
        for row, first, last, number, score, marginal in zip(
            *spans.cells.T.tolist(), scores, spans.marginals.tolist(), strict=True
        ):
            state, sentence = sentences[row]
            prediction = state.prediction
            offset, words = prediction.layout.sentences[sentence][0], prediction.layout.words
            start, end = words.starts.item(offset + first), words.ends.item(offset + last - 1)
            text = prediction.document.text[start:end]
            yield prediction, Entity(start, end, text, labels[number - 1], score), marginal


def _with_overrides(config: ModelConfig, options: PredictOptions) -> ModelConfig:
    """Change the parts of a model's spec that one call may change."""
    spec = config.spec
    given = {name: value for name, value in vars(options).items() if name in spec.names() and value is not None}
    try:
        refuse_foreign(spec.model, given)
    except InputError as error:
        raise InputError(f"{error} The model is chosen when it is trained.") from None
    changed = replace(spec, **given)
    if spec.nested and options.decoder is not None and options.nested is None:
        logger.warning(
            f"--decoder {options.decoder} switches this model's nesting off. "
            "Leave it out to keep the nested entities, or add --no-nested (nested=False) to say that you mean it."
        )
        changed = replace(changed, nested=False)
    else:
        warn_of_idle(given, vars(changed))
    return config if changed == spec else replace(config, spec=changed)


def look_ahead_groups(items: Iterable[T], most: int) -> Iterator[list[T]]:
    """Yield runs of items whose documents are read together to form batches."""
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
