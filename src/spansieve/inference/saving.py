"""Writing predictions to a file, resumably."""

import gzip
import logging
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.core.files import PARTIAL_SUFFIX, replacing
from spansieve.inference.journal import Journal

logger = logging.getLogger(__name__)

WORTH_KEEPING_BYTES = 1_000_000  # fewer records are made again in seconds, so a new run simply replaces them


def save_predictions(
    groups: Iterable[list[Document]],
    tag: Callable[[list[Document]], Iterable[Document]],
    out: Path,
    job: Mapping[str, Any],
    resume: bool,
) -> None:
    """Tag into `out`, which is replaced only once every document is done. A journal beside it holds them."""
    out = out.resolve()
    journal = Journal(out.with_name(out.name + PARTIAL_SUFFIX))
    if not resume and journal.size >= WORTH_KEEPING_BYTES:
        raise InputError(f"{journal.path} holds a stopped run. Add --resume to continue it, or delete that folder.")
    with journal.opened(job, resume):
        try:
            journal.fill(groups, tag, added="readings")
        except (KeyboardInterrupt, Exception):
            if journal.size:
                logger.warning(f"The records so far are kept in {journal.path}, and --resume continues after them.")
            else:
                journal.remove()
            raise
        _publish(journal.records, out)
    journal.remove()


def _publish(records: Path, out: Path) -> None:
    if out.suffix.lower() == ".gz":
        with replacing(out) as partial, records.open("rb") as source, gzip.open(partial, "wb") as target:
            shutil.copyfileobj(source, target)
        return
    if out.exists():
        shutil.copymode(out, records)
    records.replace(out)
