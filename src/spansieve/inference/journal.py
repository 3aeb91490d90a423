"""Results that are stored as they come, so that a stopped job can go on without losing or repeating a record."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import write_text
from spansieve.formats import to_json, to_line
from spansieve.storage.integrity import read_versioned, versioned

_JOB, _RECORDS, _LOCK = "job.json", "records.jsonl", "lock"


@dataclass(frozen=True)
class Journal:
    path: Path  # a folder

    @property
    def records(self) -> Path:
        return self.path / _RECORDS

    @property
    def size(self) -> int:
        return self.records.stat().st_size if self.records.exists() else 0

    @property
    def _remedy(self) -> str:
        return f"Give the same as before, or delete {self.path} to start again."

    @contextmanager
    def opened(self, job: Mapping[str, Any], resume: bool) -> Iterator[None]:
        """Hold the journal. `job` is what, besides the input, decides the results."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another process is writing {self.path}. Wait for it, or choose another --out.") from None
        with lock:
            if resume and (self.path / _JOB).exists():
                self._check_same_job(json.loads(to_json(job)))
            else:
                self.records.write_bytes(b"")
                write_text(self.path / _JOB, versioned(json.loads(to_json(job))))
            yield

    def fill(
        self, groups: Iterable[list[Document]], work: Callable[[list[Document]], Iterable[Document]], added: str
    ) -> None:
        """Store each document with its entities and the key `added`, as `work` gives them.

        A half-done group is made again whole, so that its batches are the same.
        """
        results = dict.fromkeys(("entities", added))
        self.records.touch()
        with self.records.open("rb+") as file:
            stored = _whole_records(file)
            for group in groups:
                done = 0
                for document, record in zip(group, stored, strict=False):
                    if record | results != json.loads(to_line(document)) | results:
                        raise InputError(f"{document.place()} is not what the stopped run had there. {self._remedy}")
                    done += 1
                if done < len(group):
                    file.writelines(to_line(result).encode() + b"\n" for result in list(work(group))[done:])
                    file.flush()
            if next(stored, None) is not None:
                raise InputError(f"The input ends before the records that are in {self.records} do. {self._remedy}")
            os.fsync(file.fileno())

    def remove(self) -> None:
        for name in (_JOB, _RECORDS, _LOCK):
            (self.path / name).unlink(missing_ok=True)
        if self.path.is_dir() and not any(self.path.iterdir()):
            self.path.rmdir()

    def _check_same_job(self, job: Mapping[str, Any]) -> None:
        earlier = read_versioned(self.path / _JOB)
        for name, value in job.items():
            if earlier.get(name) != value:
                had = quote(earlier.get(name), 200)
                raise InputError(f"The stopped run had the {name} {had}, not {quote(value, 200)}. {self._remedy}")


def _whole_records(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """Yield the whole records, and then cut the file after the last of them, where writing goes on."""
    end = 0
    while (line := file.readline()).endswith(b"\n"):
        try:
            record = json.loads(line)
        except ValueError:  # what a power cut leaves
            break
        end += len(line)
        yield record
    file.seek(end)
    file.truncate()
