"""Parquet files, with the names of integer tags from Hugging Face's metadata."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import import_extra
from spansieve.core.files import replacing
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.format import Reader
from spansieve.formats.common.stream import InputStream, refusing_damage
from spansieve.formats.records.shapes import class_names
from spansieve.formats.tables.rows import read_objects

_BATCH_ROWS = 1024


def looks_like_parquet(stream: InputStream, context: ReadContext) -> bool:
    return stream.magic.startswith(b"PAR1") and b"\0" in stream.magic


def read_parquet(stream: InputStream, context: ReadContext) -> Iterator[Document]:
    file = open_parquet(stream)
    with refusing_damage(stream.name, "a Parquet file"):
        metadata = file.schema_arrow.metadata or {}
        features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
        context.tag_names.update({key: names for key, feature in features.items() if (names := class_names(feature))})
    return read_objects(parquet_records(file, stream.name), context)


def open_parquet(stream: InputStream) -> Any:
    parquet = import_extra("pyarrow.parquet", "tables", f"Reading {stream.name}")
    with refusing_damage(stream.name, "a Parquet file"):
        return parquet.ParquetFile(stream.binary())


def parquet_records(file: Any, name: str) -> Iterator[dict[str, Any]]:
    with refusing_damage(name, "a Parquet file"):
        for batch in file.iter_batches(batch_size=_BATCH_ROWS):
            yield from batch.to_pylist()


def write_parquet(path: Path, schema: Any, records: Iterable[Mapping[str, Any]]) -> None:
    arrow, parquet = (import_extra(name, "tables", f"Writing {path}") for name in ("pyarrow", "pyarrow.parquet"))
    rest = iter(records)
    with replacing(path) as partial, parquet.ParquetWriter(partial, schema) as writer:
        while batch := list(islice(rest, 16 * _BATCH_ROWS)):
            writer.write_table(arrow.Table.from_pylist(batch, schema))


READER = Reader(read_parquet, looks_like_parquet)
