"""Writing files so that a crash or a full disk leaves the earlier version whole."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_apart(out: Path, inputs: Iterable[Any]) -> None:
    """Output must neither replace an input, nor lie in a folder where it would be read as one."""
    for path in (Path(each) for each in inputs if isinstance(each, str | os.PathLike) and each != "-"):
        if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
            raise InputError(f"--out is {out}, which is inside the input folder {path}. Choose a place outside it.")
        if path.is_file() and out.is_file() and out.samefile(path):
            raise InputError(f"--out is {out}, which is also an input and would be lost. Choose another name.")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
