"""A loaded model, as its users see it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

from spansieve import evaluation, formats
from spansieve.core.display import Entities, EntitiesOfTexts
from spansieve.core.document import Document, Entity, join_words
from spansieve.core.errors import InputError, quote
from spansieve.inference.constraints import FORBIDDEN, FORCED
from spansieve.inference.pipeline import Prediction
from spansieve.inference.readings import MAX_READINGS, Reading, best_readings
from spansieve.inference.scoring import Backend
from spansieve.options.prediction import PredictOptions
from spansieve.options.reading import ReadOptions
from spansieve.storage.config import ModelConfig
from spansieve.text.pieces import PieceTokenizer


class Recognizer:
    """Finds entities. Get one from `spansieve.load` or `spansieve.train`.

    Every method takes the options of the `predict` command as keywords: `threshold`, `labels`, `decoder`, `nested`,
    `context` and `look_ahead`.
    """

    def __init__(self, config: ModelConfig, tokenizer: PieceTokenizer, backend: Backend) -> None:
        self._config, self._tokenizer, self._backend = config, tokenizer, backend

    @property
    def labels(self) -> tuple[str, ...]:
        return self._config.labels

    @overload
    def predict(self, text: str, **options: Any) -> list[Entity]: ...
    @overload
    def predict(self, text: Iterable[str], **options: Any) -> list[list[Entity]]: ...
    @overload
    def predict(self, *, words: Sequence[str], **options: Any) -> list[Entity]: ...
    @overload
    def predict(self, *, words: Sequence[Sequence[str]], **options: Any) -> list[list[Entity]]: ...

    def predict(
        self, text: Any = None, *, words: Any = None, force: Any = None, forbid: Any = None, **options: Any
    ) -> list[Entity] | list[list[Entity]]:
        """The entities of a text, by start; or a list of them for each of several independent texts.

        In place of `text`, `words` takes one sentence that is already split, or several. Offsets then refer to the
        words joined by single spaces. `force` and `forbid` take `(start, end, label)` in characters, with a list
        for each text if there are several; a forbidden span may leave out its label.
        """
        documents, is_single = _documents(text, words, force, forbid)
        results = EntitiesOfTexts(Entities(each.entities, each.text) for each in self.annotate(documents, **options))
        return results[0] if is_single else results

    def annotate(self, documents: Iterable[Document | str], **options: Any) -> Iterator[Document]:
        """Yield each document with the predicted entities in place of its own: in order, in bounded memory."""
        if isinstance(documents, str | Document):
            raise InputError("annotate takes several documents. Put this one in a list, or call predict.")
        return self._prediction(options).annotate(
            document if isinstance(document, Document) else Document(document) for document in documents
        )

    def readings(
        self, text: str | Document | None = None, k: int = 5, *, words: Any = None, force: Any = None,
        forbid: Any = None, **options: Any,
    ) -> list[Reading]:  # fmt: skip
        """Up to `k` different ways to tag one text, best first. The first is what `predict` gives."""
        if not isinstance(k, int) or not 1 <= k <= MAX_READINGS:
            raise InputError(f"The number of readings is {quote(k)}. Give a whole number from 1 to {MAX_READINGS}.")
        if options.get("threshold") is not None:
            raise InputError("Readings are whole answers, which a threshold would cut up. Leave the threshold out.")
        documents, is_single = ([text], True) if isinstance(text, Document) else _documents(text, words, force, forbid)
        if not is_single:
            raise InputError("readings takes one text. Call it for each.")
        return best_readings(self._prediction(options), documents[0], k)

    def evaluate(self, gold: Any, **options: Any) -> evaluation.Evaluation:
        """Score the model on labelled data: whatever `spansieve.read` takes, with its options."""
        documents = list(formats.read(gold, **ReadOptions.take(options)))
        return evaluation.score(documents, self.annotate(documents, **options))

    def _prediction(self, options: dict[str, Any]) -> Prediction:
        return Prediction(self._config, self._tokenizer, self._backend, PredictOptions.of(options))


def parts_of(model: Recognizer) -> tuple[ModelConfig, PieceTokenizer, Backend]:
    """For spansieve's own use: as methods they would be public."""
    return model._config, model._tokenizer, model._backend


def _documents(text: Any, words: Any, force: Any, forbid: Any) -> tuple[list[Document], bool]:
    """The documents that `predict`'s arguments stand for, and whether they were given as a single one."""
    if (text is None) == (words is None):
        raise InputError("Give either a text, or words=[...] for a sentence that is already split.")
    given = text if words is None else words
    if not isinstance(given, Iterable) or isinstance(given, bytes | dict) or isinstance(words, str):
        raise InputError(f"Cannot tag {quote(given)}. Give a string, a list of strings, or words=[...].")
    given = given if isinstance(given, str) else list(given)
    is_single = isinstance(given, str) if words is None else all(isinstance(word, str) for word in given)
    items: Any = [given] if is_single else given
    extras: list[dict[str, Any]] = [{} for _ in items]
    for key, spans in ((FORCED, force), (FORBIDDEN, forbid)):
        if spans is not None:
            lists = [spans] if is_single else list(spans)
            if len(lists) != len(items):
                raise InputError(f"There are {len(items)} texts and {len(lists)} lists of {key}. Give one for each.")
            for extra, own in zip(extras, lists, strict=True):
                extra[key] = list(own or ())
    make = Document if words is None else _from_words
    return [make(item, id=index, extra=extras[index]) for index, item in enumerate(items)], is_single


def _from_words(words: Any, **fields: Any) -> Document:
    if isinstance(words, str) or not isinstance(words, Iterable) or not all(isinstance(w, str) for w in words):
        raise InputError(f"words has {quote(words)}. Give a list of strings, or a list of such lists.")
    text, ranges = join_words(words)
    # An empty word keeps its place in the text, and cannot be in an entity.
    ranges = [(start, end) for start, end in ranges if start < end]
    return Document(text, words=ranges, sentences=[(0, len(text))] if text else [], **fields)
