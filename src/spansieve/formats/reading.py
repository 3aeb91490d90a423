"""From a path, a folder, standard input or Python objects to documents."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.guard import DocumentsFrom, listed_paths
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.problems import Problem, Warnings
from spansieve.formats.common.stream import STANDARD_INPUT
from spansieve.formats.files import read_file, read_from_python
from spansieve.formats.folders import read_folder
from spansieve.formats.labels import reading_together, renamed, sift_unlabelled
from spansieve.formats.tables.column_layout import no_tag_pair
from spansieve.options.reading import ReadKeywords, ReadOptions

Data = str | os.PathLike[str] | Iterable[Any]

_SEE_CHECK = "`spansieve check --all` lists them."


def read(source: Data, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read annotated documents from a file, a folder, "-" for standard input, or Python objects.

    The format is detected from the content. Objects are documents, dicts, spaCy's tuples or a `datasets.Dataset`.
    A list of paths is read in turn. `options` are the reading flags of the commands, such as `tag_column=3`.
    """
    return DocumentsFrom(source, _with_warnings(source, options, texts_only=False))


def read_texts(source: Data, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read documents to predict on. The annotation in files is ignored."""
    return _with_warnings(source, options, texts_only=True)


def read_reporting(
    source: Data,
    options: Mapping[str, Any],
    report: Callable[[Problem], None],
    texts_only: bool = False,
    on_start: Callable[[ReadContext], None] = lambda _: None,
    as_predictions: bool = False,
) -> Iterator[Document]:
    """Read documents, giving problems to `report` instead of the log, and each file's context to `on_start`."""
    checked = ReadOptions.of(options)

    latest: deque[ReadContext] = deque(maxlen=1)

    def start(name: str) -> ReadContext:
        latest.append(ReadContext(name, checked, report, texts_only, as_predictions=as_predictions))
        on_start(latest[0])
        return latest[0]

    def annotated(part: Data) -> Iterator[Document]:
        documents = _documents(part, checked, start)
        return documents if as_predictions else sift_unlabelled(documents, lambda: latest[0], _name(part))

    if texts_only:  # where a list of strings is always texts
        return _documents(source, checked, start)
    if paths := listed_paths(source):
        for path in (path for path in paths if path != "-"):
            existing(path)  # before any is read
        documents: Iterator[Document] = chain.from_iterable(map(annotated, paths))
    else:
        documents = annotated(source)
    return renamed(documents, checked.rename, report) if checked.rename else documents


def _documents(source: Data, options: ReadOptions, start: Callable[[str], ReadContext]) -> Iterator[Document]:
    if not isinstance(source, str | os.PathLike):
        return read_from_python(source, start("<data>"))
    if source == "-":
        return read_file(sys.stdin.buffer.read() if options.strict else None, start(STANDARD_INPUT))
    path = existing(source)
    return read_folder(path, start) if path.is_dir() else read_file(path, start(str(path)))


@reading_together()
def read_gold_and_predicted(
    gold: Data, predicted: Data | None, options: Mapping[str, Any]
) -> tuple[list[Document], list[Document]]:
    """Both sides of a comparison. Without `predicted`, they are two columns of the file `gold`."""
    if predicted is not None:
        truth = read_annotated(gold, options)
        return truth, read_predicted(predicted, options, truth)
    if not isinstance(gold, str | os.PathLike):
        raise InputError("There are no predictions to score. Give them after the gold documents.")
    return read_tag_pair(os.fspath(gold), options)


def read_predicted(source: Data, options: Mapping[str, Any], gold: Sequence[Document]) -> list[Document]:
    """Read a system's output for `gold`, without the texts that --skip-unlabelled took from that."""
    documents = read_annotated(source, options, as_predictions=True)
    if not options.get("skip_unlabelled"):
        return documents
    kept: list[Document] = []
    for document in documents:
        if len(kept) < len(gold) and "".join(document.text.split()) == "".join(gold[len(kept)].text.split()):
            kept.append(document)
    return kept if len(kept) == len(gold) else documents


@reading_together()
def read_tag_pair(source: str, options: Mapping[str, Any]) -> tuple[list[Document], list[Document]]:
    """The gold and the predicted documents of a file in conlleval's layout."""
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
    return sides[0], sides[1]


def read_annotated(source: Data, options: Mapping[str, Any], as_predictions: bool = False) -> list[Document]:
    """Read documents to score, refusing plain text and empty files, which can only be mistakes there."""
    warnings = Warnings()

    def report(problem: Problem) -> None:
        if problem.kind == "plain_text":
            raise InputError(f"{problem.place}: no annotation was found. Give an annotated file, or name its --format.")
        warnings.add(problem)

    documents = list(read_reporting(source, options, report, as_predictions=as_predictions))
    warnings.summarise(_SEE_CHECK)
    if not documents:
        raise InputError(f"{_name(source)}: there are no documents. Give an annotated file.")
    return documents


def _with_warnings(source: Data, options: Mapping[str, Any], texts_only: bool) -> Iterator[Document]:
    warnings = Warnings()
    documents = read_reporting(source, options, warnings.add, texts_only=texts_only)

    def then_summarise() -> Iterator[Document]:
        yield from documents
        warnings.summarise(_SEE_CHECK)

    return then_summarise()


def _name(source: Data) -> str:
    if not isinstance(source, str | os.PathLike):
        return "<data>"
    return STANDARD_INPUT if source == "-" else os.fspath(source)


def existing(source: str | os.PathLike[str]) -> Path:
    name = os.fspath(source)
    if not os.path.exists(name):  # noqa: PTH110  (Path.exists raises on a name that is too long, and takes "" for ".")
        shown = name if name.isprintable() and 0 < len(name) < 500 else quote(name)
        raise InputError(f"{shown}: there is no such file or folder. Check the path; it starts from {Path.cwd()}.")
    return Path(name)
