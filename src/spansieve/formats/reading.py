"""From a path, a folder, standard input or Python objects to documents."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, Unpack, cast

from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.core.files import Location
from spansieve.core.guard import DocumentsFrom, listed_paths
from spansieve.formats.common.context import NoAnnotationError, ReadContext
from spansieve.formats.common.problems import REWRITE, UNREVIEWED, Problem, Reporter, Warnings
from spansieve.formats.common.stream import STANDARD_INPUT
from spansieve.formats.files import read_file, read_from_python
from spansieve.formats.gold import with_label_sets, without_predictions, without_unlabelled
from spansieve.formats.plan import Input, existing, plan_inputs
from spansieve.formats.renaming import reading_together, renamed
from spansieve.formats.tables.column_layout import no_tag_pair
from spansieve.options.keywords import ReadKeywords
from spansieve.options.reading import ReadOptions

Data = str | os.PathLike[str] | Iterable[Any]

_OBJECTS = "<data>"
_SEE_CHECK = "`spansieve check --all` lists them."


def read(source: Data, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read annotated documents from a file, a folder, "-" for standard input, or Python objects.

    The format is detected from the content. Objects are documents, dicts, spaCy's tuples or a `datasets.Dataset`.
    A list of paths is read in turn. `options` are the reading flags of the commands, such as `tag_column=3`.
    """
    warnings = Warnings()
    return DocumentsFrom(source, _then_summarised(read_reporting(source, options, warnings.add), warnings))


def read_gold(source: Data, **options: Unpack[ReadKeywords]) -> list[Document]:
    """Read documents to learn from or to score against, as `read` does, but only what people have vouched for.

    A model's predictions are left out, and a label that a file clearly never uses counts as not annotated in it.
    """
    return _gold(source, options, Warnings())


@reading_together()
def _gold(source: Data, options: Mapping[str, Any], warnings: Warnings) -> list[Document]:
    left_out: list[Problem] = []

    def hold_back(problem: Problem) -> None:
        (left_out.append if problem.kind == UNREVIEWED else warnings.add)(problem)

    parts: Sequence[Data] = listed_paths(source) or [source]
    streams = [read_reporting(part, options, hold_back, as_gold=True) for part in parts]
    sources = [without_predictions(list(documents), hold_back) for documents in streams]
    if left_out and not any(document.entities for documents in sources for document in documents):
        raise InputError(str(left_out[0]))
    for problem in left_out:
        warnings.add(problem)
    return list(_then_summarised(with_label_sets(sources, warnings.add), warnings))


def read_texts(*sources: Data, streams: bool = False, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read documents to predict on, ignoring any annotation. All the files are checked before this returns.

    A string is a path, and a list holds paths, texts or records. A caller that `streams` its answers gets those of a
    lone file up to any fault.
    """
    return _texts(sources, ReadOptions.of(options), streams, keeps_entities=False)


def read_for_correction(*sources: Data, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read documents as `read_texts` does, but with whatever entities they have, and with their scores."""
    documents = _texts(sources, checked := ReadOptions.of(options), streams=True, keeps_entities=True)
    return renamed(documents, checked.rename, Warnings().add) if checked.rename else documents


def _texts(sources: Sequence[Data], checked: ReadOptions, streams: bool, keeps_entities: bool) -> Iterator[Document]:
    def start(input: Input) -> ReadContext:
        context = input.context(warnings.add, texts_only=input.is_prose or not keeps_entities)
        context.as_predictions = not context.texts_only
        return context

    warnings = Warnings()
    parts: list[Iterable[Document]] = []
    flat: list[Data] = []
    for source in sources:
        flat += listed_paths(source) or (source,)
    for are_paths, group in groupby(flat, lambda source: isinstance(source, str | os.PathLike)):
        if are_paths:
            plan = plan_inputs(cast(list[Location], list(group)), checked, warnings.add)
            plan.check(first_only=streams and plan.is_one_file)
            parts.append(plan.read(start))
        elif keeps_entities:
            unrenamed = vars(checked) | {"rename": None}  # the caller renames, and twice would undo a swap
            parts += [read_reporting(objects, unrenamed, warnings.add, as_predictions=True) for objects in group]
        else:
            parts += [_texts_of_objects(objects, checked, warnings.add) for objects in group]
    return _then_summarised(chain.from_iterable(parts), warnings)


def _texts_of_objects(objects: Any, options: ReadOptions, report: Reporter) -> Iterator[Document]:
    columns = options.text_columns
    if len(columns) < 2:
        return read_from_python(objects, ReadContext(_OBJECTS, options, report, texts_only=True))
    records = list(objects) if isinstance(objects, Iterator) else objects
    return (
        replace(document, extra={"column": column, **document.extra})
        for column in columns
        for document in _texts_of_objects(records, replace(options, text_column=column), report)
    )


def read_reporting(
    source: Data,
    options: Mapping[str, Any],
    report: Reporter,
    on_start: Callable[[ReadContext], None] = lambda _: None,
    as_predictions: bool = False,
    as_gold: bool = False,
) -> Iterator[Document]:
    """Read annotated documents, giving problems to `report` and not to the log, and each context to `on_start`."""
    checked = ReadOptions.of(options)
    latest: deque[ReadContext] = deque(maxlen=1)

    def start(context: ReadContext) -> ReadContext:
        context.as_predictions, context.as_gold = as_predictions, as_gold
        latest.append(context)
        on_start(context)
        return context

    def annotated(part: Data) -> Iterator[Document]:
        if isinstance(part, str | os.PathLike):
            plan = plan_inputs([part], checked, report, texts_only=False)
            documents = plan.read(lambda each: start(each.context(report, texts_only=False)))
        elif len(checked.text_columns) > 1:
            raise InputError("Entities belong to one text. Give one text_column.")
        else:
            documents = read_from_python(part, start(ReadContext(_OBJECTS, checked, report)))
        return documents if as_predictions else without_unlabelled(documents, lambda: latest[0], _name(part))

    parts: Sequence[Data] = listed_paths(source) or ()
    documents: Iterator[Document] = chain.from_iterable([annotated(part) for part in parts or [source]])
    if checked.trust_predictions and not as_predictions:
        documents = (replace(each, entities=[replace(e, score=None) for e in each.entities]) for each in documents)
    return renamed(documents, checked.rename, report) if checked.rename else documents


@reading_together()
def read_gold_and_predicted(
    gold: Data, predicted: Data | None, options: Mapping[str, Any], against: str | None = None
) -> list[list[Document]]:
    """Read the gold, the predictions, and those of a system to compare `against` if there is one.

    Without `predicted`, the first two are columns of the file `gold`.
    """
    others = [] if against is None else [against]
    if predicted is None:
        if not isinstance(gold, str | os.PathLike):
            raise InputError("There are no predictions to score. Give them after the gold documents.")
        return [*_tag_pair(os.fspath(gold), options), *(_tag_pair(other, options)[1] for other in others)]
    truth = _not_empty(_gold(gold, options, warnings := _RefusingPlain()), gold)
    systems = [_not_empty(list(read_tagged(each, options)), each) for each in (predicted, *others)]
    is_whole = not (warnings.counts["left_out"] or warnings.counts[UNREVIEWED])
    return [truth, *(systems if is_whole else (_matching(documents, truth) for documents in systems))]


def _matching(predicted: list[Document], gold: Sequence[Document]) -> list[Document]:
    """Pass over the predictions for texts that were left out of the gold."""
    kept: list[Document] = []
    for document in predicted:
        if len(kept) < len(gold) and "".join(document.text.split()) == "".join(gold[len(kept)].text.split()):
            kept.append(document)
    return kept if len(kept) == len(gold) else predicted


def _tag_pair(source: str, options: Mapping[str, Any]) -> list[list[Document]]:
    """Read the gold and the predicted documents of a file in conlleval's layout."""
    origin, name = (sys.stdin.buffer.read(), STANDARD_INPUT) if source == "-" else (existing(source), source)
    warnings, checked = Warnings(), ReadOptions.of(options)
    sides = []
    for side in (0, 1):
        context = ReadContext(name, checked, warnings.add, tag_pair=side)
        documents = read_file(origin, context)
        sides.append(list(renamed(documents, checked.rename, warnings.add) if checked.rename else documents))
        if not context.found_tag_pair:
            raise no_tag_pair(context)
    warnings.summarise()
    if checked.skip_unlabelled:
        sides = [[each for each, gold in zip(side, sides[0], strict=True) if gold.entities] for side in sides]
    return sides


def read_annotated(source: Data, options: Mapping[str, Any]) -> list[Document]:
    """Read gold as `read_gold` does, but refuse plain text and empty files, which can only be mistakes."""
    return _not_empty(_gold(source, options, _RefusingPlain()), source)


def read_tagged(source: Data, options: Mapping[str, Any]) -> Iterator[Document]:
    """Stream a model's output, or any labelled data. Documents that nothing has tagged are refused."""
    warnings = _RefusingPlain("Find its entities first, with: spansieve predict MODEL FILE --out found.jsonl")
    return _then_summarised(read_reporting(source, options, warnings.add, as_predictions=True), warnings)


class _RefusingPlain(Warnings):
    def __init__(self, remedy: str = f"Give an annotated file, name its --format, or {REWRITE}.") -> None:
        super().__init__()
        self._remedy = remedy

    def add(self, problem: Problem) -> None:
        if problem.kind == "plain_text":
            raise NoAnnotationError(f"{problem.place}: no annotation was found. {self._remedy}")
        super().add(problem)


def _not_empty(documents: list[Document], source: Data) -> list[Document]:
    if not documents:
        raise InputError(f"{_name(source)}: there are no documents. Give an annotated file.")
    return documents


def _then_summarised(documents: Iterable[Document], warnings: Warnings) -> Iterator[Document]:
    yield from documents
    warnings.summarise(_SEE_CHECK)


def _name(source: Data) -> str:
    if not isinstance(source, str | os.PathLike):
        return _OBJECTS
    return STANDARD_INPUT if source == "-" else os.fspath(source)
