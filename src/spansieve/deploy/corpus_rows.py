"""What a Ray worker does: from rows of JSON Lines or Parquet to rows of entities."""

import codecs
import gzip
import json
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from spansieve import api, formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, SpansieveError
from spansieve.core.escaping import encodable
from spansieve.formats import refusing_damage, to_json

ROWS = 256  # of a batch

_ENTITY = pa.struct(
    [("start", pa.int64()), ("end", pa.int64()), ("text", pa.string()), ("label", pa.string()), ("score", pa.float64())]
)
# Explicit, so that a batch with no entities or no errors keeps its types.
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.large_string()),
        ("entities", pa.list_(_ENTITY)),
        ("extra", pa.large_string()),
        ("source", pa.string()),
        ("error", pa.string()),
    ]
)
_RECORDS = pa.schema([("source", pa.string()), ("record", pa.large_binary())])


def read_records(files: pa.Table) -> Iterator[pa.Table]:
    """Each record as JSON, with its place. Ray's own readers would end the job at a bad line, and give no place."""
    for path in files["item"].to_pylist():
        lines = _parquet_lines(path) if path.lower().endswith(".parquet") else _json_lines(path)
        rows = ({"source": f"{path}:{number}", "record": line} for number, line in enumerate(lines, 1) if line.strip())
        with refusing_damage(path, "what its name says"):
            while batch := list(islice(rows, ROWS)):
                yield pa.Table.from_pylist(batch, _RECORDS)


def _json_lines(path: str) -> Iterator[bytes]:
    with gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb") as file:
        yield from (line.removeprefix(codecs.BOM_UTF8) for line in file)


def _parquet_lines(path: str) -> Iterator[bytes]:
    for batch in parquet.ParquetFile(path).iter_batches(ROWS):
        for record in batch.to_pylist():
            # JSON has no bytes, and their repr must not pass for a text.
            binary = {key: {"base64": b64encode(v).decode()} for key, v in record.items() if isinstance(v, bytes)}
            yield to_json(record | binary).encode()


class Worker:
    """Holds one model."""

    def __init__(
        self, model: str, loading: Mapping[str, Any], predict_options: Mapping[str, Any], text_column: str | None
    ):
        self._model = api.load(model, **loading)
        self._predict_options, self._text_column = predict_options, text_column

    def __call__(self, table: pa.Table) -> pa.Table:
        rows, documents = [], {}
        for index, given in enumerate(table.to_pylist()):
            rows.append(row := {"source": given["source"]})
            try:
                documents[index] = self._document(given["record"], row)
            except InputError as error:
                row |= {"error": encodable(str(error)), "extra": given["record"].decode(errors="backslashreplace")}
        for index, result in zip(documents, self._results(list(documents.values())), strict=True):
            rows[index] |= result
        return pa.Table.from_pylist(rows, SCHEMA)

    def _document(self, line: bytes, row: dict[str, Any]) -> Document:
        """Fills in the row as far as the record allows."""
        try:
            record = json.loads(line.decode())
        except (RecursionError, ValueError) as error:
            raise InputError(f"not valid JSON in UTF-8 ({error}). Correct the line.") from error
        if isinstance(record, dict) and (id := record.get("id")) is not None:
            row["id"] = encodable(id) if isinstance(id, str) else to_json(id)
        try:
            documents = list(formats.read_texts([record], text_column=self._text_column))
        except InputError as error:
            raise InputError(str(error).removeprefix("<data>:1: ")) from error
        if len(documents) != 1:
            raise InputError(f"the record holds {len(documents)} texts. Give one in each.")
        document = documents[0]
        if encodable(document.text) != document.text:
            raise InputError("the text has a lone surrogate, which Parquet cannot hold. Remove it.")
        row |= {"text": document.text, "extra": to_json(document.extra) if document.extra else None}
        return document

    def _results(self, documents: list[Document]) -> list[dict[str, Any]]:
        try:
            tagged = self._model.annotate(documents, **self._predict_options)
            return [{"entities": list(map(asdict, document.entities))} for document in tagged]
        except SpansieveError as error:
            if len(documents) == 1:
                return [{"error": encodable(str(error)).removeprefix("<data>:1: ")}]
        return [result for document in documents for result in self._results([document])]
