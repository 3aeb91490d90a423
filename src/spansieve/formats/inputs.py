"""From a path, a folder, standard input or Python objects to documents."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.formats.annotators import refuse_unknown_annotator
from spansieve.formats.brat import companion
from spansieve.formats.detection import detect
from spansieve.formats.layout import no_tag_pair
from spansieve.formats.offsets import refuse_inclusive_ends
from spansieve.formats.problems import Problem, Warnings
from spansieve.formats.reading import Reading
from spansieve.formats.records import class_names
from spansieve.formats.source import STANDARD_INPUT, Origin, Source
from spansieve.formats.tables import read_objects
from spansieve.formats.tag_values import refuse_bare_labels
from spansieve.formats.tokens import note_doubtful_ends
from spansieve.options.reading import ReadOptions

Data = str | os.PathLike[str] | Iterable[Any]

_WHOLE_FILE_CHECKS = (
    refuse_bare_labels,
    refuse_inclusive_ends,
    refuse_unknown_annotator,
    note_doubtful_ends,
    Reading.note_ill_formed_tags,
)
_SEE_CHECK = "`spansieve check --all` lists them."
_NOT_DATA = re.compile(r"(readme|license|licence|notice)(\.\w+)?|.*\.conf|thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)


def read(source: Data, **options: Any) -> Iterator[Document]:
    """Read annotated documents from a file, a folder, "-" for standard input, or Python objects.

    The format is detected from the content. Objects are documents, dicts, spaCy's tuples or a `datasets.Dataset`.
    `options` are the reading flags of the commands, such as `tag_column=3`.
    """
    return _with_warnings(source, options, texts_only=False)


def read_texts(source: Data, **options: Any) -> Iterator[Document]:
    """Read documents to predict on. The annotation in files is ignored."""
    return _with_warnings(source, options, texts_only=True)


def read_reporting(
    source: Data,
    options: Mapping[str, Any],
    report: Callable[[Problem], None],
    texts_only: bool = False,
    on_start: Callable[[Reading], None] = lambda _: None,
) -> Iterator[Document]:
    """Like `read`, but problems go to `report`, and `on_start` is given each file's state."""
    checked = ReadOptions.of(options)

    def start(name: str) -> Reading:
        on_start(reading := Reading(name, checked, report, texts_only))
        return reading

    if not isinstance(source, str | os.PathLike):
        return _read_from_python(source, start("<data>"))
    if source == "-":
        return _read_file(sys.stdin.buffer.read() if checked.strict else None, start(STANDARD_INPUT))
    path = _existing(source)
    return _read_folder(path, start) if path.is_dir() else _read_file(path, start(str(path)))


def read_tag_pair(source: str, options: Mapping[str, Any]) -> tuple[list[Document], list[Document]]:
    """The gold and the predicted documents of a file in conlleval's layout."""
    origin, name = (sys.stdin.buffer.read(), STANDARD_INPUT) if source == "-" else (_existing(source), source)
    warnings, checked = Warnings(), ReadOptions.of(options)
    sides = []
    for side in (0, 1):
        reading = Reading(name, checked, warnings.add, tag_pair=side)
        sides.append(list(_read_file(origin, reading)))
        if not reading.tally["tag pairs"]:
            raise no_tag_pair(reading)
    warnings.summarise()
    return sides[0], sides[1]


def read_annotated(source: str, options: Mapping[str, Any]) -> list[Document]:
    """Like `read`, for scoring, where plain text or an empty file can only be a mistake."""
    warnings = Warnings()

    def report(problem: Problem) -> None:
        if problem.kind == "plain_text":
            raise InputError(f"{problem.place}: no annotation was found. Give an annotated file, or name its --format.")
        warnings.add(problem)

    documents = list(read_reporting(source, options, report))
    warnings.summarise(_SEE_CHECK)
    if not documents:
        raise InputError(f"{source}: there are no documents. Give an annotated file.")
    return documents


def _with_warnings(source: Data, options: Mapping[str, Any], texts_only: bool) -> Iterator[Document]:
    warnings = Warnings()
    documents = read_reporting(source, options, warnings.add, texts_only=texts_only)

    def then_summarise() -> Iterator[Document]:
        yield from documents
        warnings.summarise(_SEE_CHECK)

    return then_summarise()


def _existing(source: str | os.PathLike[str]) -> Path:
    name = os.fspath(source)
    if not os.path.exists(name):  # noqa: PTH110  (Path.exists raises on a name that is too long, and takes "" for ".")
        shown = name if name.isprintable() and 0 < len(name) < 500 else quote(name)
        raise InputError(f"{shown}: there is no such file or folder. Check the path; it starts from {Path.cwd()}.")
    return Path(name)


def _read_file(origin: Origin, reading: Reading) -> Iterator[Document]:
    if reading.options.strict and isinstance(origin, Path) and origin.is_fifo():
        origin = origin.read_bytes()  # it will be read twice

    def read_with(reading: Reading) -> Iterator[Document]:
        with Source(origin, reading.options.encoding, reading.note) as source:
            format = detect(source, reading)
            reading.details.append(format.name)
            yield from format.read(source, reading)

    return _read_to_end(read_with, reading)


def _read_from_python(objects: Any, reading: Reading) -> Iterator[Document]:
    if isinstance(objects, Mapping | bytes) or not isinstance(objects, Iterable):
        raise InputError(
            f"The data is {quote(objects)}. Give a path, or a list of records; of a DatasetDict, give one split."
        )
    features = getattr(objects, "features", None)
    for key, feature in features.items() if isinstance(features, Mapping) else ():
        if names := class_names(feature):
            reading.tag_names[key] = names
    if hasattr(objects, "iterrows"):  # iterating over a pandas table gives the names of its columns
        objects = objects.to_dict("records")  # type: ignore[attr-defined]
    records = list(objects) if reading.options.strict else objects
    return _read_to_end(lambda reading: read_objects(records, reading), reading)


def _read_to_end(read_with: Callable[[Reading], Iterator[Document]], reading: Reading) -> Iterator[Document]:
    options = reading.options
    if options.strict and options.tag_scheme is None and not reading.texts_only:
        trial = reading.silent()  # what is ill-formed depends on the scheme, which only the whole file shows
        for _ in read_with(trial):
            pass
        reading.options = replace(options, tag_scheme=trial.scheme())
    yield from read_with(reading)
    for judge in _WHOLE_FILE_CHECKS:
        judge(reading)


def _read_folder(folder: Path, start: Callable[[str], Reading]) -> Iterator[Document]:
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "__")) for part in path.relative_to(folder).parts)
        and not _NOT_DATA.fullmatch(path.name)
        and not (path.name.lower().removesuffix(".gz").endswith(".txt") and companion(path, ".ann"))
    ]
    if not paths:
        raise InputError(f"{folder}: the folder has no data files. Check the path.")

    def documents() -> Iterator[Document]:
        plain = {path for path in paths if _is_unannotated(path, start(str(path)).silent())}
        for path in paths:
            reading = start(str(path))
            if path in plain and len(plain) < len(paths):
                reading.note(
                    "left_out", str(path), "this has no annotation, as other files here do, so it is left out."
                )
                continue
            for document in _read_file(path, reading):
                needs_id = reading.texts_only and document.id is None  # so that a result can be traced to its file
                yield replace(document, id=path.relative_to(folder).as_posix()) if needs_id else document

    return documents()


def _is_unannotated(path: Path, reading: Reading) -> bool:
    if reading.texts_only:
        return False
    with Source(path, reading.options.encoding, reading.note) as source:
        return detect(source, reading).name == "text"
