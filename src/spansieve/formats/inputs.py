"""From a path, a folder, standard input or Python objects to documents."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.read_options import ReadOptions
from spansieve.formats.annotators import refuse_unknown_annotator
from spansieve.formats.detection import detect
from spansieve.formats.offsets import refuse_inclusive_ends
from spansieve.formats.problems import Problem, Warnings
from spansieve.formats.reading import Reading
from spansieve.formats.records import read_records
from spansieve.formats.source import STANDARD_INPUT, Source

Data = str | os.PathLike[str] | Iterable[Any]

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
    source: Data, options: Mapping[str, Any], report: Callable[[Problem], None], **purpose: Any
) -> Iterator[Document]:
    """Like `read`, but problems go to `report`. `purpose` sets the fields of `Reading`."""
    checked = ReadOptions.of(options)

    def start(name: str) -> Reading:
        return Reading(name, checked, report, **purpose)

    if not isinstance(source, str | os.PathLike):
        return _read_objects(source, start("<data>"))
    if source == "-":
        return _read_file(None, start(STANDARD_INPUT))
    path = _existing(source)
    return _read_folder(path, start) if path.is_dir() else _read_file(path, start(str(path)))


def _with_warnings(source: Data, options: Mapping[str, Any], texts_only: bool) -> Iterator[Document]:
    warnings = Warnings()
    documents = read_reporting(source, options, warnings.add, texts_only=texts_only)

    def then_summarise() -> Iterator[Document]:
        yield from documents
        warnings.summarise("`spansieve check --all` lists them.")

    return then_summarise()


def _existing(source: str | os.PathLike[str]) -> Path:
    name = os.fspath(source)
    if not os.path.exists(name):  # noqa: PTH110  (Path.exists raises on a name that is too long, and takes "" for ".")
        shown = name if name.isprintable() and 0 < len(name) < 500 else quote(name)
        raise InputError(f"{shown}: there is no such file or folder. Check the path; it starts from {Path.cwd()}.")
    return Path(name)


def _read_file(path: Path | None, reading: Reading) -> Iterator[Document]:
    def read_with(reading: Reading) -> Iterator[Document]:
        with Source(path, reading.options.encoding, reading.note) as source:
            yield from detect(source, reading).read(source, reading)

    return _read_to_end(read_with, reading, can_repeat=path is not None and path.is_file())


def _read_objects(objects: Any, reading: Reading) -> Iterator[Document]:
    if isinstance(objects, Mapping | bytes) or not isinstance(objects, Iterable):
        raise InputError(
            f"The data is {quote(objects)}. Give a path, or a list of records; of a DatasetDict, give one split."
        )
    features = getattr(objects, "features", None)
    for key, feature in features.items() if isinstance(features, Mapping) else ():
        if names := getattr(getattr(feature, "feature", None), "names", None):
            reading.tag_names[key] = names
    if hasattr(objects, "iterrows"):  # iterating over a pandas table gives the names of its columns
        objects = objects.to_dict("records")  # type: ignore[attr-defined]
    records = list(objects) if reading.options.strict else objects
    return _read_to_end(lambda reading: read_records(enumerate(records, start=1), reading), reading, can_repeat=True)


def _read_to_end(
    read_with: Callable[[Reading], Iterator[Document]], reading: Reading, can_repeat: bool
) -> Iterator[Document]:
    options = reading.options
    if options.strict and options.tag_scheme is None and not reading.texts_only:
        if not can_repeat:
            raise InputError(f"{reading.name}: --strict cannot find the scheme of a stream. Give --tag-scheme too.")
        rehearsal = Reading(
            reading.name, options, lambda _: None, tag_pair=reading.tag_pair, tag_names=reading.tag_names
        )
        for _ in read_with(rehearsal):
            pass
        reading.options = replace(options, tag_scheme=rehearsal.scheme())
    yield from read_with(reading)
    refuse_inclusive_ends(reading)
    refuse_unknown_annotator(reading)
    reading.note_ill_formed_tags()


def _read_folder(folder: Path, start: Callable[[str], Reading]) -> Iterator[Document]:
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "__")) for part in path.relative_to(folder).parts)
        and not _NOT_DATA.fullmatch(path.name)
    ]
    if not paths:
        raise InputError(f"{folder}: the folder has no data files. Check the path.")
    return (document for path in paths for document in _named(path, folder, start(str(path))))


def _named(path: Path, folder: Path, reading: Reading) -> Iterator[Document]:
    """A text without an id gets its file's name, so that a result can be traced back."""
    for document in _read_file(path, reading):
        needs_id = reading.texts_only and document.id is None
        yield replace(document, id=path.relative_to(folder).as_posix()) if needs_id else document
