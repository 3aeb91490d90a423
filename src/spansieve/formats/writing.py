"""The table of formats that can be written, and writing them so that a failure leaves nothing half done."""

import gzip
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, quote
from spansieve.core.files import PARTIAL_SUFFIX, replacing
from spansieve.formats import brat, label_studio, native, tagging
from spansieve.formats.losses import Losses


@dataclass(frozen=True)
class Target:
    """`path` is "-" for standard output."""

    path: Path
    scheme: str = "iob2"
    keep_text: bool = False


class Writer(NamedTuple):
    suffixes: tuple[str, ...]
    write: Callable[[Iterable[Document], Target, Losses], None]


def _jsonl(documents: Iterable[Document], target: Target, losses: Losses) -> None:
    _save(target.path, (native.to_line(document) + "\n" for document in documents))


def _conll(documents: Iterable[Document], target: Target, losses: Losses) -> None:
    _save(target.path, tagging.conll_text(documents, losses, target.scheme, target.keep_text))


def _csv(documents: Iterable[Document], target: Target, losses: Losses) -> None:
    _save(target.path, tagging.csv_text(documents, losses, target.scheme))


def _label_studio(documents: Iterable[Document], target: Target, losses: Losses) -> None:
    _save(target.path, label_studio.label_studio_text(documents, losses))


def _brat(documents: Iterable[Document], target: Target, losses: Losses) -> None:
    path = target.path
    if str(path) == "-" or path.suffix == ".gz":
        raise InputError(f"brat is pairs of plain files, not {quote(str(path))}. Give a folder, or a name in .ann.")
    if path.suffix != ".ann":
        _brat_folder(documents, path, losses)
        return
    document = _joined(list(documents), losses)
    text_path = path.with_suffix(".txt")
    if text_path.exists() and not path.exists() and text_path.read_bytes() != _encoded(document.text):
        raise InputError(f"{text_path}: brat's text would replace this file. Give the output another name.")
    with replacing(path) as annotation, replacing(text_path) as text:
        text.write_bytes(_encoded(document.text))
        annotation.write_bytes(_encoded("".join(brat.annotation_text(document, losses))))


WRITERS = {
    "jsonl": Writer((".jsonl", ".ndjson"), _jsonl),
    "conll": Writer((".conll", ".txt", ".tsv", ".iob", ".iob2", ".bio"), _conll),
    "csv": Writer((".csv",), _csv),
    "label-studio": Writer((".json",), _label_studio),
    "brat": Writer((".ann",), _brat),
}


def writer_for(path: Path) -> str:
    suffix = ".jsonl" if str(path) == "-" else Path(path.name.lower().removesuffix(".gz")).suffix
    for name, writer in WRITERS.items():
        if suffix in writer.suffixes:
            return name
    raise InputError(f"{path}: the name does not say which format to write. Give --to, one of: {', '.join(WRITERS)}.")


def write(documents: Iterable[Document], target: Target, format: str) -> None:
    """Write the documents, and warn of what the format could not hold."""
    if not target.path.parent.is_dir():
        raise InputError(f"{target.path}: there is no folder {target.path.parent}. Create it first.")
    losses = Losses()
    WRITERS[format].write(documents, target, losses)
    losses.warn(format)


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        near = text[max(0, error.start - 30) : error.end + 30]
        raise InputError(f"The text {quote(near)} has half a surrogate pair. Remove it, or give --to jsonl.") from error


def _save(path: Path, parts: Iterable[str]) -> None:
    def write_to(file: BinaryIO | gzip.GzipFile) -> None:
        for part in parts:
            file.write(_encoded(part))
        file.flush()

    if str(path) == "-":
        write_to(sys.stdout.buffer)
        return
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the name of a file.")
    with replacing(path) as partial, partial.open("wb") as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile(filename="", fileobj=file, mode="wb", mtime=0) as packed:
                write_to(packed)
        else:
            write_to(file)


def _joined(documents: list[Document], losses: Losses) -> Document:
    if len(documents) == 1:
        return documents[0]
    entities: list[Entity] = []
    offset = 0
    for document in documents:
        losses.add(
            "several documents in one .ann file, so they were joined; a folder keeps them apart", document.place()
        )
        losses.add_fields(document, "id", "words", "sentences", "extra", "annotated_labels", "annotated_regions")
        entities += [replace(e, start=e.start + offset, end=e.end + offset) for e in document.entities]
        offset += len(document.text) + 1
    return Document("\n".join(document.text for document in documents), entities)


def _brat_folder(documents: Iterable[Document], folder: Path, losses: Losses) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: this exists, and is not an empty folder. Give a new name.")
    folder = folder.resolve()
    partial = folder.with_name(f".{folder.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    partial.mkdir()
    try:
        for name, document in _file_names(list(documents), losses):
            (partial / f"{name}.txt").write_bytes(_encoded(document.text))
            (partial / f"{name}.ann").write_bytes(_encoded("".join(brat.annotation_text(document, losses))))
        partial.replace(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _file_names(documents: list[Document], losses: Losses) -> Iterator[tuple[str, Document]]:
    """The ids, if they are safe names that keep the documents in order. Otherwise numbers."""
    names = [str(document.id) for document in documents]
    is_safe = all(
        document.id is not None and re.fullmatch(r"[^\W_][\w-]{0,60}", str(document.id)) for document in documents
    )
    is_distinct = len({name.casefold() for name in names}) == len(names)
    if not (is_safe and is_distinct) or any(f"{a}." > f"{b}." for a, b in pairwise(names)):
        names = [f"{number:0{len(str(len(documents)))}}" for number in range(1, len(documents) + 1)]
        for document in documents:
            losses.add_fields(document, "id")
    return zip(names, documents, strict=True)
