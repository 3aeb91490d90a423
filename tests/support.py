"""What tests in several folders share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "spansieve"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the corpora in ../shared")


def run(*arguments, stdin=None, env=None, **options):
    """Run the command as a user would."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
        **options,
    )
