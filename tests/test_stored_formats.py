"""What users stored with each release still opens."""

import csv
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import spansieve
from spansieve.cli.main import app
from spansieve.text.splitter import Splitter
from spansieve.training import old_runs
from spansieve.training.corpus import Corpus
from tests.support import ROOT
from tests.tiny import places

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def in_a_copy(version, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / f"format-{version}", tmp_path / "copy"))


def messages_of(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stderr


@pytest.mark.parametrize(
    "name",
    [
        "1/model",
        "1/export",
        "2/model",
        "2/export",
        "2/int8",
        "2/cnn",
        "2/cnn-export",
        "3/model",
        "3/int8",
        "3/shaped",
        "3/cnn-export",
    ],
)
def test_a_model_predicts_what_it_did(name):
    folder = FIXTURES / f"format-{name}"
    own = folder.with_name(f"expected-{folder.name.partition('-')[0]}.jsonl")
    documents = list(spansieve.read(own if own.exists() else folder.with_name("expected.jsonl")))
    found = spansieve.load(folder).predict([each.text for each in documents])
    scores = [entity.score for each in documents for entity in each.entities]
    assert len(scores) > 5 and list(map(places, found)) == [places(each.entities) for each in documents]
    assert [e.score for each in found for e in each] == pytest.approx(scores, abs=0.02 if "int8" in name else 1e-3)


@pytest.mark.parametrize("version", [2, 3])
def test_a_starter_applies(in_a_copy):
    shutil.copytree(FIXTURES / "format-2" / "encoder", "encoder", dirs_exist_ok=True)
    assert "Starting from the starter" in messages_of(
        "train expected.jsonl --encoder encoder --starter starter --epochs 1 --out new --trust-predictions"
    )


@pytest.mark.parametrize(("version", "updates"), [(1, 7), (2, 13), (3, 13)])
def test_a_checkpoint_resumes(in_a_copy, version, updates):
    reading = " --trust-predictions" if version > 2 else ""  # as it was started
    messages = messages_of(f"train expected.jsonl --dev expected.jsonl --out unfinished --resume{reading}")
    assert f"Resuming after update {updates}" in messages and "Epoch 2/2" in messages
    assert len(Path("unfinished/metrics.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize(("version", "runs"), [(1, 1), (2, 1), (3, 2)])
def test_a_study_keeps_its_finished_runs(in_a_copy, runs):
    table = Path("study/results.csv")
    (stored,) = csv.DictReader(table.read_text().splitlines())
    table.unlink()
    assert f"of which {runs}" in messages_of("study plan.toml --out study")
    (rebuilt,) = csv.DictReader(table.read_text().splitlines())
    assert rebuilt.items() >= stored.items()


def test_an_old_run_gets_the_dev_set_that_it_began_with():
    documents = list(spansieve.read(ROOT / "src" / "spansieve" / "example" / "dev.jsonl"))
    train, dev = old_runs.hold_out(documents, Splitter(), 0.1, seed=3)
    assert [each.id for each in dev] == ["dev-009", "dev-016", "dev-035", "dev-038"] and len(train) == 36


def test_an_old_run_on_chinese_columns_knows_its_data_again(tmp_path):
    (path := tmp_path / "zh.conll").write_text(
        "北 B-LOC\n京 I-LOC\n很 O\n冷 O\n\nAda B-PER\n在 O\n上 B-LOC\n海 I-LOC\n", "utf-8"
    )
    corpus, in_format_2 = Corpus(list(spansieve.read(path)), None), "8c47045b518cdde9514db1d52b7d19d1b5ec5fc87486db3f"
    assert old_runs.with_spaces(corpus).fingerprint().startswith(in_format_2) and corpus.train[0].text == "北京很冷"
