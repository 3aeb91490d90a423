"""What is given in Python is honoured or refused."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import spansieve
from spansieve import Document, InputError
from tests import tiny
from tests.support import ROOT

TEXTS = [document.text for document in tiny.corpus()]


def test_a_table_is_tagged_by_its_text_column(model):
    frame = pytest.importorskip("pandas").DataFrame({"id": range(len(TEXTS)), "Text": TEXTS})
    assert model.predict(frame) == model.predict(frame["Text"]) == model.predict(TEXTS)
    assert [document.text for document in model.annotate(frame)] == TEXTS
    with pytest.raises(InputError, match=r"'id', 'body'.*table\["):
        model.predict(frame.rename(columns={"Text": "body"}))


def test_iterators_are_not_used_up_by_their_checks(model):
    document, words = tiny.corpus()[0], ["Omar", "lives", "in", "Oslo"]
    assert Document(document.text, iter(document.entities)) == document
    assert model.predict(words=[map(str, words)]) == [model.predict(words=words)] != [[]]


@pytest.mark.parametrize("fields", [{"annotated_labels": "PER"}, {"entities": [(0, 3, "PER")]}, {"words": ["Ada"]}])
def test_a_field_of_the_wrong_kind_is_refused(fields):
    with pytest.raises(InputError, match=f"{next(iter(fields))} .* Give"):
        Document("Ada", **fields)


def test_readings_of_a_document_take_constraints(model):
    constraints = {"forbid": [(18, 22)], "force": [(9, 14, "VERB")]}
    assert model.readings(Document(TEXTS[0]), **constraints) == model.readings(TEXTS[0], **constraints)
    with pytest.raises(InputError, match="either a text"):
        model.readings(Document(TEXTS[0]), words=["Oslo"])


def test_only_the_given_labels_are_scored(model):
    assert model.evaluate(tiny.corpus(), labels=["PER"]).labels == {"PER": model.evaluate(tiny.corpus()).labels["PER"]}


def test_constraints_in_gold_are_not_obeyed(model):
    gold = tiny.document("Ana Ruiz [lives|VERB] in [Oslo|LOC].")
    telling = replace(gold, extra={"forced_entities": [[9, 14, "VERB"]], "forbidden_entities": [[0, 8]]})
    assert model.evaluate([telling]).micro == model.evaluate([gold]).micro


def test_a_list_of_paths_is_read_in_turn(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spansieve.write(tiny.corpus()[:4], "a.jsonl")
    spansieve.write(tiny.corpus()[4:], "my brat", to="brat")
    for paths in (["a.jsonl", "my brat"], (Path("a.jsonl"), Path("my brat"))):
        assert [document.text for document in spansieve.read(paths)] == TEXTS
        assert model.evaluate(paths).micro == model.evaluate(tiny.corpus()).micro
        assert spansieve.score(paths, tiny.corpus()).f1 == spansieve.score(tiny.corpus(), paths).f1 == 1
    for misspelt in (["b.jsonl"], ["a.jsonl", "my bart"]):
        with pytest.raises(InputError, match="no such file"):
            model.evaluate(misspelt)
    assert [document.text for document in spansieve.read(["Oslo", *TEXTS])] == ["Oslo", *TEXTS]


def test_a_pickled_export_needs_no_folder(tmp_path):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "export", folder := tmp_path / "export")
    export = spansieve.load(folder)
    expected, pickled = export.predict(TEXTS, threshold=0), pickle.dumps(export)
    shutil.rmtree(folder)
    assert pickle.loads(pickle.dumps(pickle.loads(pickled))).predict(TEXTS, threshold=0) == expected
    with pytest.raises(InputError, match="has changed"):
        pickle.dumps(export)
