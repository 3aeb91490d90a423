"""Documents as a table with a row for each entity."""

import math
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from spansieve.core.document import Document
from spansieve.core.errors import InputError, import_extra
from spansieve.formats.common.output import encoded, save
from spansieve.formats.records.native import to_json
from spansieve.formats.tables.csv import csv_line
from spansieve.formats.tables.parquet import write_parquet
from spansieve.formats.tables.xlsx import write_sheet
from spansieve.formats.writing import only_documents

if TYPE_CHECKING:
    from pandas import DataFrame

_OWN_COLUMNS: dict[str, type] = {"id": str, "start": int, "end": int, "text": str, "label": str, "score": float}
_LIBRARIES = {".csv": "csv", ".xlsx": "openpyxl", ".parquet": "pyarrow.parquet"}
TABLE_SUFFIXES = tuple(_LIBRARIES)
_ARROW_TYPES = {int: "int64", float: "double", bool: "bool", str: "string", date: "date32", datetime: "timestamp[us]"}


def to_frame(documents: Iterable[Document]) -> "DataFrame":
    """A pandas table with a row for each entity: id, start, end, text, label, score, and the record's other keys."""
    pandas = import_extra("pandas", "tables", "to_frame")
    columns = _Columns()
    records = list(columns.noted(only_documents(documents)))
    frame: DataFrame = pandas.DataFrame(list(columns.rows(records)), columns=columns.names())
    return frame.astype({"start": "int64", "end": "int64", "score": "float64"})


def check_table(path: Path) -> None:
    """Refuse, before any work, a table that could not be written."""
    if (library := _LIBRARIES.get(path.suffix.lower())) is None:
        raise InputError(f"--table is {path}. End its name in one of: {', '.join(TABLE_SUFFIXES)}.")
    import_extra(library, "tables", f"Writing {path}")


def write_table(documents: Iterable[Document], path: Path) -> None:
    columns = _Columns()
    with _spooled(columns.noted(documents)) as records:  # the last record may bring a new column
        names, kinds = columns.names(), columns.kinds()
        rows = ([_as(kind, value) for kind, value in zip(kinds, row, strict=True)] for row in columns.rows(records))
        match path.suffix.lower():
            case ".csv":  # without the byte-order mark, Excel reads UTF-8 as a local encoding
                save(path, chain(["\ufeff", csv_line(names)], map(csv_line, rows)))
            case ".xlsx":
                write_sheet(path, chain([names], rows))
            case _:
                arrow = import_extra("pyarrow", "tables", f"Writing {path}")
                schema = arrow.schema(zip(names, map(_ARROW_TYPES.get, kinds), strict=True))
                write_parquet(path, schema, (dict(zip(names, map(_encodable, row), strict=True)) for row in rows))


_Record = tuple[Any, list[tuple[Any, ...]], Mapping[str, Any]]  # id, entities and other keys


class _Columns:
    """The records' other keys, and the types of value that each has held."""

    def __init__(self) -> None:
        self._id_types: set[type] = set()
        self._types: dict[str, set[type]] = defaultdict(set)

    def noted(self, documents: Iterable[Document]) -> Iterator[_Record]:
        for number, document in enumerate(documents, 1):
            id = document.id if document.id is not None else document.place() if document.source else number
            self._id_types.add(_type_of(id))
            for key, value in document.extra.items():
                self._types[key].add(_type_of(value))
            if document.entities:
                yield id, [(e.start, e.end, e.text, e.label, e.score) for e in document.entities], dict(document.extra)

    def rows(self, records: Iterable[_Record]) -> Iterator[list[Any]]:
        for id, entities, extra in records:
            others = list(map(extra.get, self._types))
            yield from ([id, *entity, *others] for entity in entities)

    def names(self) -> list[str]:
        names = list(_OWN_COLUMNS)
        for key in self._types:
            name = str(key)
            while name in names or name.lower() in _OWN_COLUMNS or (name != str(key) and name in self._types):
                name = f"record_{name}"
            names.append(name)
        return names

    def kinds(self) -> list[type]:
        own = _OWN_COLUMNS | {"id": _common(self._id_types)}
        return [*own.values(), *map(_common, self._types.values())]


def _type_of(value: Any) -> type:
    is_unusual = (
        (type(value) is int and abs(value) >= 2**63)
        or (type(value) is float and math.isinf(value))
        or (type(value) is datetime and value.tzinfo is not None)
    )
    return str if is_unusual else type(value)


def _common(types: set[type]) -> type:
    found = types - {type(None)}
    return float if found == {int, float} else found.pop() if len(found) == 1 and found <= set(_ARROW_TYPES) else str


def _as(kind: type, value: Any) -> Any:
    if value is None or (type(value) is float and math.isnan(value)):
        return None
    if kind is not str:
        return float(value) if kind is float else value
    return to_json(value) if isinstance(value, list | tuple | Mapping | bool) else str(value)


def _encodable(value: Any) -> Any:
    return encoded(value) if isinstance(value, str) else value


@contextmanager
def _spooled(records: Iterable[_Record]) -> Iterator[Iterator[_Record]]:
    """Run through the records, and give them again from a nameless file, so that memory stays bounded."""

    def again(file: IO[bytes], count: int) -> Iterator[_Record]:
        file.seek(0)
        return (pickle.load(file) for _ in range(count))

    with TemporaryFile() as file:
        yield again(file, sum(1 for record in records if file.write(pickle.dumps(record))))
