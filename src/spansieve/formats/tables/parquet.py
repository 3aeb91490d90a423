"""Parquet files, with the names of integer tags from Hugging Face's metadata."""

import json
from collections.abc import Iterator
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import import_extra
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.format import Reader
from spansieve.formats.common.stream import InputStream, refusing_damage
from spansieve.formats.records.shapes import class_names
from spansieve.formats.tables.rows import read_objects


def looks_like_parquet(stream: InputStream, context: ReadContext) -> bool:
    return stream.magic.startswith(b"PAR1") and b"\0" in stream.magic


def read_parquet(stream: InputStream, context: ReadContext) -> Iterator[Document]:
    parquet = import_extra("pyarrow.parquet", "tables", f"Reading {stream.name}")
    with refusing_damage(stream.name, "a Parquet file"):
        file = parquet.ParquetFile(stream.binary())
        schema = file.schema_arrow
        features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        context.tag_names.update({key: names for key, feature in features.items() if (names := class_names(feature))})

    def records() -> Iterator[dict[str, Any]]:
        with refusing_damage(stream.name, "a Parquet file"):
            for batch in file.iter_batches(batch_size=1024):
                yield from batch.to_pylist()

    return read_objects(records(), context)


READER = Reader(read_parquet, looks_like_parquet)
