"""The one path from documents to entities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError
from spansieve.inference.constraints import Constraints
from spansieve.inference.decoders import make_decoder
from spansieve.inference.decoders.base import Decoded, Decoder, Integers, Scores, Spans
from spansieve.inference.scoring import Backend, score_sentences
from spansieve.options.prediction import PredictOptions
from spansieve.storage.config import ModelConfig
from spansieve.text.layout import Layout, lay_out
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.windows import DocumentPieces

_LOOK_AHEAD_CHARACTERS = 200_000
_OVERRIDES = ("decoder", "context", "nested")  # settings of the model that one call may change


@dataclass
class Work:
    """A document on its way through the model."""

    document: Document
    layout: Layout
    constraints: Constraints
    entities: list[Entity] = field(default_factory=list)


@dataclass(frozen=True)
class Scored:
    """A batch of sentences, ready to be decoded."""

    sentences: list[tuple[Work, int]]
    decoder: Decoder
    scores: Scores
    lengths: Integers


class Prediction:
    """A model together with one call's options."""

    def __init__(self, config: ModelConfig, tokenizer: PieceTokenizer, backend: Backend, options: PredictOptions):
        self._config, self._tokenizer, self._backend, self._options = config, tokenizer, backend, options
        options.check_labels(config.labels)
        changes = {name: value for name, value in asdict(options).items() if name in _OVERRIDES and value is not None}
        if options.decoder is not None:
            changes.setdefault("nested", False)
        try:
            self._settings = replace(config.settings, **changes)
        except InputError as error:
            raise InputError(f"{error} The model is chosen when it is trained.") from None
        self._decoder = make_decoder(config, self._settings, backend.transitions())
        self._floor = None if options.threshold is None else config.calibration.floor(options.threshold)

    def annotate(self, documents: Iterable[Document]) -> Iterator[Document]:
        for group in look_ahead_groups(documents, self._options.look_ahead):
            works = [self.start(document) for document in group]
            for batch in self.score(works, candidates_only=self._floor is None):
                self.decode(batch)
            for work in works:
                yield replace(work.document, entities=work.entities + work.constraints.forced)

    def start(self, document: Document) -> Work:
        layout = lay_out(document, self._config.splitter)
        return Work(document, layout, Constraints(document, layout, self._config.labels, self._decoder))

    def score(self, works: Sequence[Work], candidates_only: bool = False) -> Iterator[Scored]:
        """Every sentence once. One with constraints comes in a batch of its own."""
        sentences, inputs = [], []
        for work in works:
            text, layout = work.document.text, work.layout
            pieces = DocumentPieces(text, layout, self._tokenizer, self._config.window, self._settings.context)
            sentences += [(work, sentence) for sentence in range(len(layout.sentences))]
            inputs += [(pieces, words) for words in layout.sentences]
        for indices, scores, lengths in score_sentences(self._backend, inputs, self._config.max_width, candidates_only):
            batch = Scored([sentences[index] for index in indices], self._decoder, scores, lengths)
            permitted = [work.constraints.permitted(sentence) for work, sentence in batch.sentences]
            if not any(permitted):
                yield batch
                continue
            for alone, permits in zip(one_by_one(batch), permitted, strict=True):
                if permits is None:
                    yield alone
                else:
                    yield Scored(alone.sentences, *self._decoder.restrict(alone.scores, permits), alone.lengths)

    def decode(self, batch: Scored) -> None:
        """Add the batch's entities to their documents."""
        decoded = batch.decoder.decode(batch.scores, batch.lengths, self._floor)
        for work, entity in self.entities(batch, _with_additions(decoded, batch.decoder)):
            if (entity.score or 0) >= (self._options.threshold or 0):
                work.entities.append(entity)

    def entities(self, batch: Scored, spans: Spans) -> Iterator[tuple[Work, Entity]]:
        """Entities of the wanted labels, with calibrated scores."""
        scores = self._config.calibration.apply(spans.chances).tolist()
        for (row, first, last, number), score in zip(spans.cells.tolist(), scores, strict=True):
            label = self._config.labels[number - 1]
            if self._options.labels is None or label in self._options.labels:
                work, sentence = batch.sentences[row]
                offset = work.layout.sentences[sentence][0]
                start, end = work.layout.characters(offset + first, offset + last)
                yield work, Entity(start, end, work.document.text[start:end], label, score)


def one_by_one(batch: Scored) -> Iterator[Scored]:
    for row, length in enumerate(batch.lengths):
        scores = {name: array[row : row + 1, :length] for name, array in batch.scores.items()}
        yield Scored(batch.sentences[row : row + 1], batch.decoder, scores, batch.lengths[row : row + 1])


def _with_additions(decoded: Decoded, decoder: Decoder) -> Spans:
    """The decoder's spans and then, best first, the likely ones that conflict with none before them.

    A decoder's span that the threshold will drop still keeps its rivals out. If it did not, lowering the
    threshold could remove an entity.
    """
    chosen, likely = decoded
    if likely is None:
        return chosen
    covering: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    cells, chances = np.concatenate([chosen.cells, likely.cells]), np.concatenate([chosen.chances, likely.chances])
    order = [*range(len(chosen.cells)), *(len(chosen.cells) + np.argsort(-likely.chances, kind="stable")).tolist()]
    kept = []
    for index, (row, start, end, _) in zip(order, cells[order].tolist(), strict=True):
        words = range(start, end)
        if not any(decoder.conflict((start, end), other) for word in words for other in covering[row, word]):
            kept.append(index)
            for word in words:
                covering[row, word].append((start, end))
    return Spans(cells[kept], chances[kept])


def look_ahead_groups(documents: Iterable[Document], most: int) -> Iterator[list[Document]]:
    group: list[Document] = []
    size = 0
    try:
        for document in documents:
            group.append(document)
            size += len(document.text)
            if len(group) >= most or size >= _LOOK_AHEAD_CHARACTERS:
                yield group
                group, size = [], 0
    except InputError:
        yield group  # the documents before a bad record still get their answers
        raise
    yield group
