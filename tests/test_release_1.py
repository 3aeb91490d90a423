"""What was written against the first release (commit 0a041fe) still runs."""

import runpy
import sys

import pytest

from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
# A line for each command, with all its flags. Those that take a value are given one.
COMMANDS = [line.split() for line in (FIXTURES / "release_1_flags.txt").read_text().splitlines()]


def test_a_script_runs_unchanged(encoder, tmp_path, monkeypatch, capsys):
    script = str(FIXTURES / "release_1_script.py")
    monkeypatch.setattr(sys, "argv", [script, encoder, str(tmp_path)])
    runpy.run_path(script, run_name="__main__")
    assert capsys.readouterr().out == "Everything ran.\n"


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda arguments: arguments[0])
def test_a_command_keeps_its_flags(arguments, monkeypatch, capsys):
    def exit_code(*more):
        """With --help the flags are parsed, and nothing is run."""
        monkeypatch.setattr(sys, "argv", ["spansieve", *arguments, *more, "--help"])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("spansieve", run_name="__main__")
        return stop.value.code

    assert exit_code() == 0, capsys.readouterr().err
    assert exit_code("--no-such-flag") == 2
