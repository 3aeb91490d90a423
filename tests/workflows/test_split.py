import random

import pytest
from typer.testing import CliRunner

import spansieve
from spansieve import InputError
from spansieve.cli.main import app
from tests import tiny


def corpus(seed=0):
    rng = random.Random(seed)

    def sentence(label):
        first, *rest = ("".join(rng.choices("abcdefgh", k=6)) for _ in range(12))
        return " ".join([f"[{first}|{label}]" if label else first, *rest])

    marked = [sentence(label) for label in ["COMMON"] * 120 + ["RARE"] * 3 + [None] * 57]
    marked += [each + " too" for each in marked[:10]] + [each.upper() for each in marked[-10:]]
    return [tiny.document(each, id=number) for number, each in enumerate(marked)]


@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_lost_duplicates_stay_together_and_each_part_has_each_label(seed):
    parts = spansieve.split(documents := corpus(seed), seed=seed)
    assert sorted((each for own in parts.values() for each in own), key=lambda each: each.id) == documents
    part_of = {each.id: part for part, own in parts.items() for each in own}
    assert [part_of[n] for n in range(180, 200)] == [part_of[n] for n in (*range(10), *range(170, 180))]
    for own, size in zip(parts.values(), (160, 20, 20), strict=True):
        assert {e.label for each in own for e in each.entities} == {"COMMON", "RARE"} and abs(len(own) - size) <= 2


def test_the_seed_decides():
    assert spansieve.split(corpus()) == spansieve.split(corpus()) != spansieve.split(corpus(), seed=1)


def test_the_command_replaces_a_split_only_when_asked_and_never_its_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spansieve.write(corpus(), "all.jsonl")
    assert "RARE" in CliRunner().invoke(app, ["split", "all.jsonl", "--out", "data"]).stdout
    assert list(spansieve.read("data/test.jsonl")) == spansieve.split(corpus())["test"]
    with pytest.raises(InputError, match="--overwrite"):
        spansieve.split("all.jsonl", out="data")
    with pytest.raises(InputError, match="also an input"):
        spansieve.split("data/train.jsonl", out="data", overwrite=True)
    spansieve.split("all.jsonl", out="data", test=0, overwrite=True)
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == ["dev.jsonl", "train.jsonl"]


def test_too_few_documents_are_refused():
    with pytest.raises(InputError, match="1 different documents"):
        spansieve.split(tiny.corpus()[:1] * 9)
