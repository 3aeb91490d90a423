"""A loaded model, as its users see it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any, Unpack, overload

from spansieve import evaluation, formats
from spansieve.core.display import Entities, EntitiesOfTexts
from spansieve.core.document import Document, Entity, join_words
from spansieve.core.errors import InputError, quote, without_quotes
from spansieve.core.files import Location
from spansieve.evaluation.pairs import position
from spansieve.inference.constraints import FORBIDDEN, FORCED, Query, checked_query
from spansieve.inference.pipeline import LoadedModel, Pipeline
from spansieve.inference.readings import MAX_READINGS, Reading
from spansieve.options.base import check_names, listing_options
from spansieve.options.keywords import EvaluateKeywords, MaskKeywords, PredictKeywords
from spansieve.options.prediction import PredictOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.redaction import MaskOptions, RedactOptions

# Each is (start, end, label) in characters, as a sequence, a mapping or an entity.
GivenSpans = Iterable[Sequence[Any] | Mapping[str, Any] | Entity] | None
SpansOfTexts = Iterable[GivenSpans] | None


class Recognizer:
    """Finds entities. Get one from `spansieve.load` or `spansieve.train`. Threads may share it.

    print(spansieve.load("en").labels)
    """

    def __init__(self, model: LoadedModel) -> None:
        self._model = model

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the model knows."""
        return self._model.config.labels

    @overload
    def predict(  # type: ignore[overload-overlap]  # a string is an iterable of strings too
        self, text: str, *, force: GivenSpans = None, forbid: GivenSpans = None, **options: Unpack[PredictKeywords]
    ) -> list[Entity]: ...
    @overload
    def predict(
        self,
        text: Iterable[str],
        *,
        force: SpansOfTexts = None,
        forbid: SpansOfTexts = None,
        **options: Unpack[PredictKeywords],
    ) -> list[list[Entity]]: ...
    @overload
    def predict(  # type: ignore[overload-overlap]
        self,
        *,
        words: Sequence[str],
        force: GivenSpans = None,
        forbid: GivenSpans = None,
        **options: Unpack[PredictKeywords],
    ) -> list[Entity]: ...
    @overload
    def predict(
        self,
        *,
        words: Sequence[Sequence[str]],
        force: SpansOfTexts = None,
        forbid: SpansOfTexts = None,
        **options: Unpack[PredictKeywords],
    ) -> list[list[Entity]]: ...

    @listing_options(PredictOptions)
    def predict(
        self,
        text: Any = None,
        *,
        words: Any = None,
        force: Any = None,
        forbid: Any = None,
        **options: Unpack[PredictKeywords],
    ) -> list[Entity] | list[list[Entity]]:
        """Return the entities of a text, by start; or a list of them for each of several independent texts.

        In place of `text`, `words` takes one sentence that is already split, or several. Offsets then refer to the
        words joined by single spaces. `force` and `forbid` take `(start, end, label)` in characters, with a list
        for each text if there are several; a forbidden span may leave out its label.

            print(model.predict("Ada moved to Oslo.", threshold=0.5))
        """
        queries, is_single = _queries(text, words, force, forbid)
        found = self._pipeline(options).run(queries)
        results = EntitiesOfTexts(Entities(sorted(each.entities, key=position), each.document.text) for each in found)
        return results[0] if is_single else results

    @listing_options(PredictOptions)
    def annotate(self, documents: Iterable[Document | str], **options: Unpack[PredictKeywords]) -> Iterator[Document]:
        """Yield each of `documents` with the predicted entities in place of its own: in order, in bounded memory.

        They may be strings, or the rows of a table with a column `text`.

            found = list(model.annotate(["Ada moved to Oslo.", "It rained."]))
        """
        if isinstance(documents, str | Document):
            raise InputError("annotate takes several documents. Put this one in a list, or call predict.")
        queries = map(checked_query, _documents(documents))
        return (prediction.annotated() for prediction in self._pipeline(options).run(queries))

    @listing_options(PredictOptions)
    def readings(
        self,
        text: str | Document | None = None,
        k: int = 5,
        *,
        words: Sequence[str] | None = None,
        force: GivenSpans = None,
        forbid: GivenSpans = None,
        **options: Unpack[PredictKeywords],
    ) -> list[Reading]:
        """Return up to `k` different ways to tag one `text`, best first. The first is what `predict` gives.

        `words`, `force` and `forbid` are as for `predict`.

            print(model.readings("Ada moved to Oslo.", k=2)[-1].entities)
        """
        if not isinstance(k, int) or not 1 <= k <= MAX_READINGS:
            raise InputError(f"The number of readings is {quote(k)}. Give a whole number from 1 to {MAX_READINGS}.")
        if options.get("threshold") is not None:
            raise InputError("Readings are whole answers, which a threshold would cut up. Leave the threshold out.")
        if isinstance(text, Document) and words is None:
            queries, is_single = [checked_query(text, list(force or ()), list(forbid or ()))], True
        else:
            queries, is_single = _queries(text, words, force, forbid)
        if not is_single:
            raise InputError("readings takes one text. Call it for each.")
        return next(self._pipeline(options).run(queries, readings=k)).readings

    @overload
    def redact(self, text: str, *, key: Location | None = None, **options: Unpack[MaskKeywords]) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def redact(
        self, text: Iterable[str], *, key: Location | None = None, **options: Unpack[MaskKeywords]
    ) -> list[str]: ...

    @listing_options(MaskOptions)
    def redact(self, text: Any, *, key: Location | None = None, **options: Unpack[MaskKeywords]) -> str | list[str]:
        """Return `text` with its names and identifiers masked, or a list of such texts for several.

        `key` is a file of pseudonyms, as for `spansieve.redact`.

            print(model.redact("Ring Ada on +44 20 7946 0958."))
        """
        from spansieve.inference.masking import Masker  # its patterns take a tenth of a second to compile
        from spansieve.privacy.keys import opened_key

        check_names(options, MaskOptions.names())
        with nullcontext() if key is None else opened_key(Path(key)) as pseudonyms:
            masker = Masker(self._model, RedactOptions.of(options), pseudonyms)
            with without_quotes():
                texts = [document.text for document in masker.texts([text] if isinstance(text, str) else _items(text))]
        return texts[0] if isinstance(text, str) else texts

    @listing_options(PredictOptions, ReadOptions)
    def evaluate(self, gold: formats.Data, **options: Unpack[EvaluateKeywords]) -> evaluation.Evaluation:
        """Score the model on `gold`, which is whatever `spansieve.read` takes.

        With `labels`, only those are scored. Constraints in the data are not obeyed: they would give answers away.

            print(model.evaluate("test.jsonl").f1)
        """
        rest: dict[str, Any] = dict(options)
        documents = formats.read_gold(gold, **ReadOptions.take(rest))
        if (labels := PredictOptions.of(rest).labels) is not None:
            documents = [replace(each, entities=[e for e in each.entities if e.label in labels]) for each in documents]
        return evaluation.score(documents, self._pipeline(rest).annotate(documents))

    def _pipeline(self, options: Mapping[str, Any]) -> Pipeline:
        return self._model.pipeline(PredictOptions.of(options))


def _queries(text: Any, words: Any, force: Any, forbid: Any) -> tuple[list[Query], bool]:
    """Return the queries that `predict`'s arguments stand for, and whether they were given as a single one."""
    if (text is None) == (words is None):
        raise InputError("Give either a text, or words=[...] for a sentence that is already split.")
    given = text if words is None else words
    if words is not None or not isinstance(given, str):
        given = list(_items(given, column="text" if words is None else "words"))
    is_single = isinstance(given, str) if words is None else all(isinstance(word, str) for word in given)
    items: Any = [given] if is_single else given

    def for_each_text(spans: Any, key: str) -> list[list[Any]]:
        lists = [None] * len(items) if spans is None else [spans] if is_single else list(spans)
        if len(lists) != len(items):
            raise InputError(f"There are {len(items)} texts and {len(lists)} lists of {key}. Give one for each.")
        return [list(own or ()) for own in lists]

    make = Document if words is None else _from_words
    documents = [make(item, id=index) for index, item in enumerate(items)]
    return list(
        map(checked_query, documents, for_each_text(force, FORCED), for_each_text(forbid, FORBIDDEN))
    ), is_single


def _documents(given: Any) -> Iterator[Document]:
    """Return each item as a document."""
    # A table's rows keep their other columns, and as ids their own or else their index.
    if (text := _column(given, "text")) is None:
        return (each if isinstance(each, Document) else Document(each) for each in _items(given))
    id_column = _column(given, "id", is_needed=False)

    def document(index: Any, row: Mapping[str, Any]) -> Document:
        extra = {key: value for key, value in row.items() if key not in (text, id_column)}
        return Document(row[text], id=index if id_column is None else row[id_column], extra=extra)

    if not hasattr(given, "iterrows"):
        return starmap(document, enumerate(given.iter_rows(named=True) if hasattr(given, "iter_rows") else given))
    records = given.astype(object).where(given.notna(), None).to_dict("records")
    return map(document, given.index.tolist(), records)


def _column(given: Any, name: str, is_needed: bool = True) -> Any:
    """Return a table's own spelling of the column of this name; None for anything but a table."""
    names = next((getattr(given, key) for key in ("column_names", "columns") if hasattr(type(given), key)), None)
    if names is None or isinstance(given, Mapping):
        return None
    found = [each for each in names if str(each).strip().lower() == name]
    if len(found) != 1 and is_needed:
        raise InputError(
            f"The table has the columns {quote(list(names), 200)}, and not just one {quote(name)} among them. "
            'Give the column to tag, as in table["NAME"].'
        )
    return found[0] if found else None


def _items(given: Any, column: str = "text") -> Iterable[Any]:
    """Return the items of a collection."""
    # Of a table they are one column's cells: iterating over it may give the names.
    if (name := _column(given, column)) is not None:
        given = given[name]
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping):
        raise InputError(f"Cannot tag {quote(given)}. Give a string, a list of strings, or words=[...].")
    return given


def _from_words(words: Any, **fields: Any) -> Document:
    if isinstance(words, Iterable) and not isinstance(words, str | Mapping):
        words = list(words)  # an iterator gives them only once
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InputError(f"words has {quote(words)}. Give a list of strings, or a list of such lists.")
    text, ranges = join_words(words)
    # An empty word keeps its place in the text, and cannot be in an entity.
    ranges = [(start, end) for start, end in ranges if start < end]
    return Document(text, words=ranges, sentences=[(0, len(text))] if text else [], **fields)
