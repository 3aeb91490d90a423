"""Writing predictions to a file, resumably."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.files import PARTIAL_SUFFIX
from spansieve.inference.journal import Journal

logger = logging.getLogger(__name__)


def save_predictions(
    groups: Iterable[list[Document]],
    tag: Callable[[list[Document]], Iterable[Document]],
    out: Path,
    job: Mapping[str, Any],
    resume: bool,
) -> None:
    """`out` is replaced only once every document is done. Until then the records are in a folder beside it."""
    out = out.resolve()
    journal = Journal(out.with_name(out.name + PARTIAL_SUFFIX))
    with journal.opened(job, resume):
        try:
            journal.fill(groups, tag)
        except (KeyboardInterrupt, Exception):
            if journal.records.stat().st_size:
                logger.warning(f"The records so far are kept in {journal.path}, and --resume continues after them.")
            else:
                journal.remove()
            raise
        journal.records.replace(out)
    journal.remove()
