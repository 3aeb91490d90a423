"""Runs and studies stored in format version 1 still continue."""

import csv
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spansieve.cli.main import app
from tests.support import ROOT


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", tmp_path / "copy"))


def messages_of(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stderr


def test_a_checkpoint_resumes():
    messages = messages_of("train expected.jsonl --dev expected.jsonl --out unfinished --resume")
    assert "Resuming after update 7" in messages and "Epoch 2/2" in messages
    assert len(Path("unfinished/metrics.jsonl").read_text().splitlines()) == 2


def test_a_study_keeps_its_finished_run():
    table = Path("study/results.csv")
    (stored,) = csv.DictReader(table.read_text().splitlines())
    table.unlink()
    assert "of which 1" in messages_of("study plan.toml --out study")
    (rebuilt,) = csv.DictReader(table.read_text().splitlines())
    assert rebuilt.items() >= stored.items()
