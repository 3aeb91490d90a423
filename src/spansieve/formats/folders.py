"""Reading a folder: which of its files are data, and in what order."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.formats.brat import companion
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.stream import InputStream
from spansieve.formats.files import read_file
from spansieve.formats.registry import PLAIN_TEXT, detect

_NOT_DATA = re.compile(r"(readme|license|licence|notice)(\.\w+)?|.*\.conf|thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)


def read_folder(folder: Path, start: Callable[[str], ReadContext]) -> Iterator[Document]:
    """Read the data files in the order of their names. `start` makes the context of each from its name."""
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
            context = start(str(path))
            if path in plain and len(plain) < len(paths):
                context.note(
                    "left_out", str(path), "this has no annotation, as other files here do, so it is left out."
                )
                continue
            for document in read_file(path, context):
                needs_id = context.texts_only and document.id is None  # so that a result can be traced to its file
                yield replace(document, id=path.relative_to(folder).as_posix()) if needs_id else document

    return documents()


def _is_unannotated(path: Path, context: ReadContext) -> bool:
    if context.texts_only:
        return False
    with InputStream(path, context.options.encoding, context.note) as stream:
        return detect(stream, context) == PLAIN_TEXT
