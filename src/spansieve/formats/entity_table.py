"""Documents as a table with a row for each entity."""

import math
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from spansieve.core.document import Document
from spansieve.core.errors import import_extra
from spansieve.formats.records.native import to_json
from spansieve.formats.writing import ARROW_TYPES, only_documents, write_rows
from spansieve.text.mentions import Mention, has_pages, mentions_of

if TYPE_CHECKING:
    from pandas import DataFrame

_OWN_COLUMNS: dict[str, type] = {
    "id": str,
    "start": int,
    "end": int,
    "text": str,
    "label": str,
    "score": float,
    "context": str,
    "page": int,
}


def to_frame(documents: Iterable[Document]) -> "DataFrame":
    """Return a pandas table with a row for each entity of `documents`.

    The columns: id, start, end, text, label, score, context, page if any text has pages, and the records' other keys.

        frame = spansieve.to_frame(model.annotate(["Ada moved to Oslo."]))
    """
    pandas = import_extra("pandas", "tables", "to_frame")
    columns = _Columns()
    records = list(columns.noted(only_documents(documents)))
    kinds = columns.kinds()
    frame: DataFrame = pandas.DataFrame(list(columns.rows(records)), columns=list(kinds), dtype=object)
    # Left to itself, pandas makes floats of integers beside a null, which rounds the large ones.
    with_nulls = {name: "Int64" for name, kind in kinds.items() if kind is int and frame[name].isna().any()}
    return frame.astype({"start": "int64", "end": "int64", "score": "float64", **with_nulls}).infer_objects()


def write_table(documents: Iterable[Document], path: Path) -> None:
    columns = _Columns()
    with _spooled(columns.noted(documents)) as records:  # the last record may bring a new column
        kinds = columns.kinds()
        write_rows(path, kinds, (list(map(_as, kinds.values(), row)) for row in columns.rows(records)))


_Record = tuple[Any, list[tuple[Any, ...]], Mapping[str, Any]]  # id, entities and other keys


class _Columns:
    """The records' other keys, and the types of value that each has held."""

    def __init__(self) -> None:
        self._id_types: set[type] = set()
        self._types: dict[str, set[type]] = defaultdict(set)
        self._has_pages = False

    def noted(self, documents: Iterable[Document]) -> Iterator[_Record]:
        for number, document in enumerate(documents, 1):
            id = document.id if document.id is not None else document.place() if document.source else number
            self._id_types.add(_type_of(id))
            self._has_pages |= has_pages(document)
            for key, value in document.extra.items():
                self._types[key].add(_type_of(value))
            if document.entities:
                yield id, list(map(_cells, mentions_of(document))), dict(document.extra)

    def rows(self, records: Iterable[_Record]) -> Iterator[list[Any]]:
        for id, entities, extra in records:
            others = list(map(extra.get, self._types))
            yield from ([id, *(cells if self._has_pages else cells[:-1]), *others] for cells in entities)

    def kinds(self) -> dict[str, type]:
        """Return the type of each column, by its name."""
        own = {name: kind for name, kind in _OWN_COLUMNS.items() if name != "page" or self._has_pages}
        kinds = own | {"id": _common(self._id_types)}
        for key, types in self._types.items():
            name = str(key)
            while name in kinds or name.lower() in own or (name != str(key) and name in self._types):
                name = f"record_{name}"
            kinds[name] = _common(types)
        return kinds


def _cells(mention: Mention) -> tuple[Any, ...]:
    entity = mention.entity
    return entity.start, entity.end, entity.text, entity.label, entity.score, mention.context, mention.page


def _type_of(value: Any) -> type:
    is_unusual = (
        (type(value) is int and abs(value) >= 2**63)
        or (type(value) is float and math.isinf(value))
        or (type(value) is datetime and value.tzinfo is not None)
    )
    return str if is_unusual else type(value)


def _common(types: set[type]) -> type:
    found = types - {type(None)}
    return float if found == {int, float} else found.pop() if len(found) == 1 and found <= set(ARROW_TYPES) else str


def _as(kind: type, value: Any) -> Any:
    if value is None or (type(value) is float and math.isnan(value)):
        return None
    if kind is not str:
        return float(value) if kind is float else value
    return to_json(value) if isinstance(value, list | tuple | Mapping | bool) else str(value)


@contextmanager
def _spooled(records: Iterable[_Record]) -> Iterator[Iterator[_Record]]:
    """Run through the records, and give them again from a nameless file, so that memory stays bounded."""

    def again(file: IO[bytes], count: int) -> Iterator[_Record]:
        file.seek(0)
        return (pickle.load(file) for _ in range(count))

    with TemporaryFile() as file:
        yield again(file, sum(1 for record in records if file.write(pickle.dumps(record))))
