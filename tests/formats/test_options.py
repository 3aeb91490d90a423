"""--rename, and the kinds of values that options take."""

import json

import numpy as np
import pytest

import spansieve
from spansieve import InputError
from spansieve.formats import read
from spansieve.options.prediction import PredictOptions
from spansieve.options.reading import ReadOptions
from spansieve.training.corpus import read_corpus
from tests.formats.helpers import SAMPLES, TEXT, TRIPLES, command, found, jsonl, save

PERSON = {"text": TEXT, "entities": [[0, 6, "Person"], *TRIPLES], "annotated_labels": ["Person", "PER", "LOC"]}


@pytest.mark.parametrize("rename", [{"Person": "PER"}, "Person=PER", ["Person = PER"], "Person=PER,LOC=LOC"])
def test_renamed_labels_merge(rename):
    [document] = read([PERSON], rename=rename)
    assert (found([document]), document.annotated_labels) == ([("Zoë Ek", "PER"), ("Oslo", "LOC")], ("PER", "LOC"))


def test_the_flag_repeats_and_labels_can_swap(tmp_path):
    output = command("convert", save(tmp_path, SAMPLES["native"]), "-", "--rename", "PER=LOC", "--rename", "LOC=PER")
    assert [entity["label"] for entity in json.loads(output)["entities"]] == ["LOC", "PER"]


def test_a_name_that_never_occurs_is_warned_of_once(tmp_path, caplog):
    first, second = save(tmp_path, jsonl(PERSON), "a"), save(tmp_path, SAMPLES["native"], "b")
    rename = {"Person": "PER", "Plaec": "LOC"}
    assert spansieve.score(first, second, rename=rename).f1 == spansieve.score(second, second).f1
    read_corpus(second, first, {"rename": rename})
    list(read(first, rename=rename))
    assert caplog.text.count("no label is 'Plaec'") == 3
    assert "no label is 'Person'" not in caplog.text
    report = json.loads(command("check", second, first, "--rename", "Person=PER", "--rename", "X=Y", "--json"))
    assert [problem["kind"] for problem in report["problems"]].count("unused_rename") == 1


def test_both_columns_of_tags_are_renamed(tmp_path):
    path = save(tmp_path, "Ada B-Person B-PER\nleft O O\n")
    assert spansieve.score(path).f1 == 0 < spansieve.score(path, rename="Person=PER").f1


@pytest.mark.parametrize("rename", ["PER", "PER=", "a=b=c", {"PER": None}, ["A=B", "A=C"], 3])
def test_a_bad_renaming_is_refused(rename):
    with pytest.raises(InputError, match="--rename is"):
        read([], rename=rename)


def test_numpy_values_and_sets_are_options():
    options = PredictOptions.of({"threshold": np.float32(0.5), "look_ahead": np.int64(3), "labels": {"PER", "LOC"}})
    assert options == PredictOptions.of({"threshold": 0.5, "look_ahead": 3, "labels": ["LOC", "PER"]})
    assert ReadOptions(strict=np.True_, tag_names=np.array(["O", "B-X"])) == ReadOptions(strict=True, tag_names="O,B-X")
    with pytest.raises(InputError, match="a set has none"):
        ReadOptions(tag_names={"O", "B-X"})
