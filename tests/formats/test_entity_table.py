import csv
import json
from datetime import date

import openpyxl
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

import spansieve
from spansieve import InputError
from spansieve.cli.main import app
from spansieve.formats.entity_table import write_table
from tests import tiny

DOCUMENTS = [
    tiny.document("😀 [=1+1|SUM] and [007|ID]", id="a", extra={"label": "x", "amount": -3}),
    tiny.document("Nothing.", extra={"day": date(2020, 1, 2)}),
    tiny.document("[Oslo|LOC]", extra={"amount": 0.5, "tags": ["é"], "record_label": "y"}),
]
HEADER = [
    "id",
    "start",
    "end",
    "text",
    "label",
    "score",
    "record_record_label",
    "amount",
    "day",
    "tags",
    "record_label",
]
ROWS = [
    ["a", 2, 6, "=1+1", "SUM", None, "x", -3, None, None, None],
    ["a", 11, 14, "007", "ID", None, "x", -3, None, None, None],
    ["3", 0, 4, "Oslo", "LOC", None, None, 0.5, None, '["é"]', "y"],
]


def test_parquet_and_xlsx_hold_the_values_as_they_are(tmp_path):
    for name in ("a.parquet", "a.xlsx"):
        write_table(DOCUMENTS, tmp_path / name)
    assert parquet.read_table(tmp_path / "a.parquet").to_pylist() == [
        dict(zip(HEADER, row, strict=True)) for row in ROWS
    ]
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(map(list, sheet.values)) == [HEADER, *ROWS] and sheet["D2"].data_type == "s"


def test_no_cell_of_csv_runs(tmp_path):
    write_table(DOCUMENTS, tmp_path / "a.csv")
    header, first, *_ = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert header == HEADER and (first[3], float(first[7])) == ("'=1+1", -3)


def test_what_a_sheet_cannot_hold_is_escaped_or_refused(tmp_path):
    write_table([tiny.document("[a\x0bb|X]")], tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="32,767 characters"):
        write_table([tiny.document("[a|X]", extra={"long": "x" * 40_000})], tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["D2"].value == "a_x000B_b"


def test_the_frame_has_the_same_rows():
    frame = spansieve.to_frame(DOCUMENTS)
    assert list(frame) == HEADER and frame["text"].tolist() == ["=1+1", "007", "Oslo"]
    assert list(spansieve.to_frame([])) == HEADER[:6]


def test_the_command_writes_a_table_beside_its_records(trained, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("text,score\nNothing happened today.,1\nAna Ruiz lives in Oslo.,2\n")
    arguments = ["predict", str(trained()), "in.csv", "--table", "t.parquet", "--out", "o.csv"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).stdout == "" and "--table o.csv" in caplog.text
    entities = json.loads((tmp_path / "o.csv").read_text().splitlines()[1])["entities"]
    rows = parquet.read_table("t.parquet").to_pylist()
    assert rows == [{"id": "in.csv:3", **entity, "record_score": "2"} for entity in entities] != []
