import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from spansieve import InputError
from spansieve.core.files import locked, write_text


def killed_within(block, folder):
    """Run a `with` line in a process that is then killed."""
    script = f"import os; from pathlib import Path; from spansieve.core.files import *\n{block}; os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script], cwd=folder).returncode == 9


def test_a_lock_keeps_a_second_writer_out_and_leaves_nothing(tmp_path):
    with locked(tmp_path / "out"), pytest.raises(InputError, match="Another process"), locked(tmp_path / "out"):
        pass
    assert list(tmp_path.iterdir()) == []
    with locked(tmp_path / "out"):
        (tmp_path / "out" / "made").touch()
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["made"]


def test_the_lock_of_a_killed_process_is_free(tmp_path):
    killed_within("with locked(Path()): pass", tmp_path)
    with locked(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_holder_whose_folder_was_deleted_leaves_the_next_lock_alone(tmp_path):
    with ExitStack() as first:
        first.enter_context(locked(out := tmp_path / "out"))
        shutil.rmtree(out)
        with locked(out):
            first.close()
            with pytest.raises(InputError, match="Another process"), locked(out):
                pass


def test_the_next_writer_removes_what_a_killed_one_left_but_not_what_a_live_one_has(tmp_path):
    killed_within("with replacing(Path('out')) as partial: partial.touch()", tmp_path)
    killed_within("with scratch_beside(Path('out')) as partial: (partial / 'inner').mkdir(parents=True)", tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
    (live := tmp_path / f".out.{os.getppid()}.partial").touch()
    write_text(tmp_path / "out", "whole")
    assert sorted(tmp_path.iterdir()) == [live, tmp_path / "out"]
