"""Writing predictions to a file, resumably."""

import gzip
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, tee
from pathlib import Path
from typing import Any

from spansieve.core.document import Document, Entity
from spansieve.core.files import PARTIAL_SUFFIX, replacing
from spansieve.formats.entity_table import write_table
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


def save_table(groups: Iterable[list[Document]], tag: Lines, table: Path, out: Path | None) -> None:
    """Tag into a table of entities, and into `out` as well if it is given. Neither can be resumed."""
    ahead, behind = tee(groups)

    def tagged(keep: Callable[[bytes], object]) -> Iterator[Document]:
        for line, document in zip(chain.from_iterable(tag(ahead)), chain.from_iterable(behind), strict=True):
            keep(line)
            yield replace(document, entities=[Entity(**entity) for entity in json.loads(line)["entities"]])

    with ExitStack() as files:
        keep: Callable[[bytes], object] = len
        if out is not None:
            partial = files.enter_context(replacing(out))
            keep = files.enter_context((gzip.open if out.suffix.lower() == ".gz" else open)(partial, "wb")).write
        write_table(tagged(keep), table)
