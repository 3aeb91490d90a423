"""Reading a folder: which of its files are data, and in what order."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import companion
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.encoding import NotTextError
from spansieve.formats.common.stream import InputStream
from spansieve.formats.files import read_file
from spansieve.formats.markup.signs import signs_of_annotation
from spansieve.formats.plain_text import refuse_binary
from spansieve.formats.registry import PLAIN_TEXT, detect

_NOT_DATA = re.compile(r"(readme|license|licence|notice)(\.\w+)?|.*\.conf|thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)
# These may not show within their first bytes that they are no text, or they pass for workbooks.
_OTHER_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".pdf", ".zip", ".doc", ".docx", ".pptx", ".odt")


class Listing(NamedTuple):
    files: list[Path]
    """The files to read, in order. The texts of brat's .ann files are not among them."""
    skipped: dict[Path, str]
    """Everything else, each with the reason."""


def list_folder(folder: Path) -> Listing:
    """List a folder and those in it, linked ones too, by names alone."""
    files: list[Path] = []
    skipped: dict[Path, str] = {}
    waiting, root = [folder], folder.resolve()
    entered = {root}
    while waiting:
        current = waiting.pop()
        try:
            paths = sorted(current.iterdir())
        except OSError as error:
            skipped[current] = f"cannot be opened ({error.strerror})"
            continue
        for path in paths:
            if reason := _reason_to_skip(path):
                skipped[path] = reason
            elif not path.is_dir():
                is_brat_text = path.name.lower().removesuffix(".gz").endswith(".txt") and companion(path, ".ann")
                files += [] if is_brat_text else [path]
            elif (target := path.resolve()) in entered or (path.is_symlink() and _is_on_the_way(target, root)):
                skipped[path] = "leads to a folder that is read anyway, or that holds this one"
            else:
                entered.add(target)
                waiting.append(path)
    return Listing(sorted(files), skipped)


def _reason_to_skip(path: Path) -> str | None:
    if path.name.startswith((".", "__")):
        return "is hidden"
    try:
        if path.is_dir():
            return None
        if not path.is_file():
            return "is a broken link" if path.is_symlink() else "is not a regular file"
    except OSError as error:
        return f"cannot be opened ({error.strerror})"
    return "is not data by its name; to read it, give it by itself" if _NOT_DATA.fullmatch(path.name) else None


def _is_on_the_way(target: Path, root: Path) -> bool:
    if target.is_relative_to(root):
        return not any(part.startswith((".", "__")) for part in target.relative_to(root).parts)
    return root.is_relative_to(target)


def read_folder(folder: Path, start: Callable[[str], ReadContext]) -> Iterator[Document]:
    """Read the data files in the order of their names. `start` makes the context of each from its name."""
    paths, skipped = list_folder(folder)
    if not paths:
        raise no_data(folder, skipped)

    def documents() -> Iterator[Document]:
        kinds = {path: _kind(path, start(str(path)).silent()) for path in paths}
        skipped.update({path: "is not text or a table" for path in paths if kinds[path] == "binary"})
        readable = [path for path in paths if path not in skipped]
        if not readable:
            raise no_data(folder, skipped)
        for path, reason in sorted(skipped.items()):
            start(str(path)).note("skipped_file", str(path), f"skipped, because it {reason}.")
        has_annotated = "data" in kinds.values()
        for path in readable:
            context = start(str(path))
            if kinds[path] == "plain" and has_annotated:
                context.note(
                    "left_out", str(path), "this has no annotation, as other files here do, so it is left out."
                )
                continue
            for document in read_file(path, context):
                needs_id = context.texts_only and document.id is None  # so that a result can be traced to its file
                yield replace(document, id=path.relative_to(folder).as_posix()) if needs_id else document

    return documents()


def no_data(folder: Path, skipped: dict[Path, str]) -> InputError:
    others = f", only {quote([path.name for path in skipped], 200)}" if skipped else ""
    return InputError(f"{folder}: the folder has no data files{others}. Check the path.")


def _kind(path: Path, context: ReadContext) -> str:
    """One of "binary", "plain" for text without annotation where some is wanted, and "data"."""
    try:
        with InputStream(path, context.options.encoding, context.note) as stream:
            if stream.suffix in _OTHER_MEDIA:
                return "binary"
            if detect(stream, context) != PLAIN_TEXT:
                return "data"
            refuse_binary(stream)
            if context.texts_only:
                return "data"
            signs = signs_of_annotation(stream.head())
            return "data" if signs and signs.is_sure else "plain"
    except NotTextError:
        return "binary"
    except InputError:
        return "data"  # reading it reports the fault in its turn
