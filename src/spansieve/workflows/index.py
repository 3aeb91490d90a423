"""An index of tagged documents: a row for each distinct entity, with its variants merged."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote, suggest
from spansieve.core.files import Location
from spansieve.core.guard import check_output, check_output_file
from spansieve.formats.writing import TABLE_SUFFIXES, check_table, write_rows
from spansieve.options.base import listing_options
from spansieve.options.jobs import IndexOptions
from spansieve.options.keywords import IndexKeywords
from spansieve.options.reading import ReadOptions
from spansieve.text.names import Key, Name, full_keys, name_key
from spansieve.text.view import on_a_line
from spansieve.workflows.index_page import IndexEntry, IndexPage

logger = logging.getLogger(__name__)

COLUMNS = {"name": str, "label": str, "mentions": int, "documents": int, "variants": str}
_PAGE_SUFFIXES = (".html", ".htm")
_MOST_VARIANTS = 100  # in a cell, which holds only so much


@dataclass(slots=True)
class _Tally:
    number: int  # in order of first mention
    documents: int = 0
    best_score: float = 0
    spellings: Counter[str] = field(default_factory=Counter)


@listing_options(IndexOptions, ReadOptions)
def index(*tagged: formats.Data, out: Location | None = None, **options: Unpack[IndexKeywords]) -> list[IndexEntry]:
    """List the distinct entities of tagged documents, commonest first.

    Each of `tagged` is what `read` takes, such as `predict`'s output or the documents of `Recognizer.annotate`.
    `out` is a .csv, .xlsx or .parquet table, an .html page, or "-" for CSV on standard output.

        print(spansieve.index("found.jsonl", out="entities.html")[0].name)
    """
    rest: dict[str, Any] = dict(options)
    read_options, labels = ReadOptions.take(rest), IndexOptions.of(rest).labels
    if not tagged:
        raise InputError("There is nothing to index. Give the output of `spansieve predict`.")
    if out is not None:
        _check_out(Path(out), tagged)
    documents = chain(*[formats.read_tagged(source, read_options) for source in tagged])
    is_page = out is not None and Path(out).suffix.lower() in _PAGE_SUFFIXES
    with closing(IndexPage()) as page:
        counted = Index(page if is_page else None)
        for document in _with_labels(documents, labels):
            counted.add(document)
        entries = counted.entries()
        if out is not None and is_page:
            page.write(Path(out), entries)
        elif out is not None:
            write_rows(Path(out), COLUMNS, map(_row, entries.values()))
    return list(entries.values())


def _row(entry: IndexEntry) -> list[Any]:
    return [entry.name, entry.label, entry.mentions, entry.documents, "; ".join(entry.variants[:_MOST_VARIANTS])]


def _check_out(out: Path, inputs: Sequence[object]) -> None:
    if str(out) == "-":
        check_output(out, inputs, flag="The output")
        return
    if out.suffix.lower() in TABLE_SUFFIXES:
        check_table(out, "--out")
    elif out.suffix.lower() not in _PAGE_SUFFIXES:
        raise InputError(f"--out is {out}. End its name in one of: {', '.join(TABLE_SUFFIXES)}, .html.")
    check_output_file(out, inputs)


def _with_labels(documents: Iterable[Document], labels: Collection[str] | None) -> Iterator[Document]:
    seen: set[str] = set()
    for document in documents:
        seen.update(entity.label for entity in document.entities)
        yield (
            document
            if labels is None
            else replace(document, entities=[e for e in document.entities if e.label in labels])
        )
    if not seen:
        logger.warning("There are no entities in these documents. `spansieve predict` finds them.")
    elif unknown := [label for label in labels or () if label not in seen]:
        raise InputError(f"No entity has the label {quote(unknown[0])}. {suggest(unknown[0], sorted(seen))}")


class Index:
    """Counts the entities of documents, and gives each document's mentions to a page if there is one."""

    def __init__(self, page: IndexPage | None) -> None:
        self._page, self._tallies = page, dict[tuple[str, Key], _Tally]()

    def add(self, document: Document) -> None:
        names = [Name(entity.label, on_a_line(entity.text).strip() or entity.text) for entity in document.entities]
        tallies = self._tallies
        own = {
            name: tallies.setdefault((name.label, key), _Tally(len(tallies)))
            for name, key in full_keys(names, document.text).items()
        }
        for name, entity in zip(names, document.entities, strict=True):
            own[name].spellings[name.text] += 1
            own[name].best_score = max(own[name].best_score, entity.score or 0)
        for tally in {tally.number: tally for tally in own.values()}.values():
            tally.documents += 1
        if self._page:
            self._page.add(document, [own[name].number for name in names])

    def entries(self) -> dict[int, IndexEntry]:
        """By their numbers, commonest first."""
        entries = [(tally.number, _entry(label, key, tally)) for (label, key), tally in self._tallies.items()]
        return dict(
            sorted(entries, key=lambda each: (-each[1].mentions, -each[1].documents, each[1].name, each[1].label))
        )

    def best_scores(self) -> dict[int, float]:
        return {tally.number: tally.best_score for tally in self._tallies.values()}


def _entry(label: str, key: Key, tally: _Tally) -> IndexEntry:
    variants = tuple(spelling for spelling, _ in tally.spellings.most_common())
    name = min(variants, key=lambda each: (name_key(Name(label, each)) != key, each.isupper() or each.islower()))
    return IndexEntry(name, label, tally.spellings.total(), tally.documents, variants)
