"""The command among pipes, terminals and signals."""

import json
import os
import signal
import subprocess
import time

import pytest

from spansieve import InputError
from spansieve.storage.cards import export_card
from spansieve.training.progress import Progress
from tests.support import COMMAND, run

RECORD = json.dumps({"text": "北京", "entities": [{"start": 0, "end": 2, "label": "地\x1b[2J", "score": 1}]}) + "\n"


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "a\x1b[2J.jsonl").write_text(RECORD)
    return path


def test_escape_characters_in_names_and_labels_are_spelt_out(file, tmp_path, capsys):
    warning, error = run("convert", file, tmp_path / "out.conll").stderr, run("check", file, f"{file}.gone").stderr
    Progress(quiet=False).say(file.name)
    assert warning.startswith("Warning") and "Error" in error
    for shown in (
        warning,
        error,
        capsys.readouterr().err,
        str(InputError(file.name)),
        export_card([file.name], False, ""),
    ):
        assert "\x1b" not in shown and "x1b" in shown


def test_output_that_its_encoding_cannot_hold_is_spelt_out(file):
    result = run("check", file, env={"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0 and r"\u5317\u4eac" in result.stdout


def test_a_reader_that_has_gone_ends_the_command_quietly(file):
    reading, writing = os.pipe()
    os.close(reading)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    result = subprocess.run([*COMMAND, "check", file], stdout=writing, stderr=subprocess.PIPE, env=environment)
    os.close(writing)
    assert (result.returncode, result.stderr) == (1, b"")


def test_a_terminated_convert_leaves_nothing(tmp_path):
    with subprocess.Popen([*COMMAND, "convert", "-", tmp_path / "out.jsonl"], stdin=subprocess.PIPE) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []
