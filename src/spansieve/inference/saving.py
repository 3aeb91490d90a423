"""Writing predictions to a file, resumably."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.files import PARTIAL_SUFFIX
from spansieve.inference.journal import Journal, Lines

logger = logging.getLogger(__name__)

WORTH_KEEPING_BYTES = 1_000_000  # fewer records are made again in seconds, so a new run simply replaces them


def journal_of(out: Path) -> Journal:
    return Journal(Path(f"{out.resolve()}{PARTIAL_SUFFIX}"))


def save_predictions(
    groups: Iterable[list[Document]],
    tag: Lines,
    out: Path,
    job: Mapping[str, Any],
    resume: bool,
) -> None:
    """Tag into `out`, which is replaced only once every document is done. A journal beside it holds them."""
    journal = journal_of(out)
    with journal.opened(job, resume, WORTH_KEEPING_BYTES):
        try:
            journal.fill(groups, tag, added="readings")
        except (KeyboardInterrupt, Exception):
            if journal.is_in_place and journal.size:
                logger.warning(f"The records so far are kept in {journal.path}, and --resume continues after them.")
            elif journal.is_in_place:
                journal.remove()
            raise
        journal.publish(out.resolve())
