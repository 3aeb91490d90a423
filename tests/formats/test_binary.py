"""Formats that are not one text file."""

import gzip
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spansieve import InputError
from spansieve.formats import read, read_texts
from tests.formats.helpers import TAGS, TEXT, WORDS, ZOE, found, save

ANNOTATION = "T1\tPER 0 6\tZoë Ek\nR1\tLeft Arg1:T1 Arg2:T2\nT2\tLOC 12 16\tOslo\n"


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book")
    return folder / "book"


def parquet(folder):
    features = {"ner_tags": {"feature": {"names": ["O", "B-PER", "I-PER", "B-LOC"]}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"tokens": [WORDS], "ner_tags": [[1, 2, 0, 3]]}, metadata=metadata), folder / "table")
    return folder / "table"


def word_workbook(folder):
    return workbook(folder, data=[["May"], [], ["Word", "Tag"], *zip(WORDS, TAGS, strict=True)], notes=[["Ask Bo"]])


def word_parquet(folder):
    pq.write_table(pa.table({"sentence_id": [1] * 4, "word": WORDS, "tag": TAGS}), folder / "table")
    return folder / "table"


def doc_bin(folder):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    doc = Doc(Vocab(), words=WORDS, spaces=[True, True, True, False], ents=TAGS)
    return save(folder, DocBin(docs=[doc]).to_bytes())


@pytest.mark.parametrize("make", [word_workbook, parquet, word_parquet, doc_bin])
def test_is_detected_and_damage_is_refused(tmp_path, make):
    content = make(tmp_path).read_bytes()
    for stored in (content, gzip.compress(content)):
        [document] = read(save(tmp_path, stored))
        assert (document.text, found([document])) == (TEXT, ZOE)
    for damaged in (content[:-30], gzip.compress(content)[:-30]):
        with pytest.raises(InputError, match="damaged"):
            list(read(save(tmp_path, damaged)))


def test_cells_that_a_spreadsheet_retyped_are_words(tmp_path):
    path = workbook(tmp_path, data=[["word", "tag"], [12, "B-N"], [2.5, "O"], [True, "O"], ["=)", "O"], ["NA", "O"]])
    assert next(read(path)).text == "12 2.5 TRUE =) NA"


def test_several_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path, a=[["text"], ["one"]], b=[["id", "Text"], [4, "two"]])
    with pytest.raises(InputError, match="--sheet"):
        list(read_texts(path))
    assert [(document.id, document.text) for document in read_texts(path, sheet="b")] == [("4", "two")]


def test_brat_is_read_from_either_file_or_the_folder(tmp_path, caplog):
    paths = [save(tmp_path, TEXT, "a.txt"), save(tmp_path, ANNOTATION, "a.ann"), tmp_path]
    save(tmp_path, "Not annotated yet.", "b.txt")
    save(tmp_path, "[entities]", "annotation.conf")
    for path in paths:
        documents = list(read(path))
        assert (len(documents), found(documents)) == (1, ZOE)
    assert "b.txt: this has no annotation" in caplog.text


@pytest.mark.parametrize(("text", "start"), [("a\r\nb\r\nOslo", 4), ("a\nb\nOslo", 6), ("\ufeffa Oslo", 3)])
def test_brat_survives_a_change_of_line_ends(tmp_path, caplog, text, start):
    save(tmp_path, text, "a.txt")
    assert found(read(save(tmp_path, f"T1\tLOC {start} {start + 4}\tOslo\n", "a.ann"))) == [("Oslo", "LOC")]
    assert "were moved" in caplog.text


def test_a_discontinuous_entity_becomes_its_covering_span(tmp_path, caplog):
    save(tmp_path, TEXT, "a.txt")
    assert found(read(save(tmp_path, "T1\tX 0 3;12 16\tZoë Oslo\n", "a.ann"))) == [(TEXT, "X")]
    assert "a.ann:1: 'Zoë Oslo' is discontinuous" in caplog.text


def test_brat_errors(tmp_path):
    with pytest.raises(InputError, match="side by side"):
        list(read(save(tmp_path, ANNOTATION, "a.ann")))
    save(tmp_path, TEXT, "a.txt")
    with pytest.raises(InputError, match=r"a\.ann:4: 'T3\\tLOC x' is not"):
        list(read(save(tmp_path, ANNOTATION + "T3\tLOC x\n", "a.ann")))
