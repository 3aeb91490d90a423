"""Parquet files, with the names of integer tags from Hugging Face's metadata."""

import json
from collections.abc import Iterator
from typing import Any

from spansieve.core.document import Document
from spansieve.core.errors import import_extra
from spansieve.formats.reading import Reading
from spansieve.formats.records import class_names
from spansieve.formats.source import Source, refusing_damage
from spansieve.formats.tables import read_objects


def looks_like_parquet(source: Source, reading: Reading) -> bool:
    return source.magic.startswith(b"PAR1") and b"\0" in source.magic


def read_parquet(source: Source, reading: Reading) -> Iterator[Document]:
    parquet = import_extra("pyarrow.parquet", "tables", f"Reading {source.name}")
    with refusing_damage(source.name, "a Parquet file"):
        file = parquet.ParquetFile(source.binary())
        schema = file.schema_arrow
        features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        reading.tag_names.update({key: names for key, feature in features.items() if (names := class_names(feature))})

    def records() -> Iterator[dict[str, Any]]:
        with refusing_damage(source.name, "a Parquet file"):
            for batch in file.iter_batches(batch_size=1024):
                yield from batch.to_pylist()

    return read_objects(records(), reading)
