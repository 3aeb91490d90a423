"""The public surface is what docs/layers.md says, and that page's code runs."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "layers.md").read_text(encoding="utf-8")


def test_the_examples_run():
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": "examples"})


@pytest.mark.parametrize(
    "module", ["nn", "structures", "structures.chain", "structures.filtered", "structures.semi_markov"]
)
def test_the_page_lists_exactly_what_is_exported(module):
    [names] = re.findall(rf"^\| `spansieve\.{module}` \|(.*)\|$", PAGE, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", names)) == sorted(import_module(f"spansieve.{module}").__all__)


def test_imports_stay_light():
    script = (
        "import sys, spansieve.structures; assert 'torch' not in sys.modules;"
        "import spansieve.nn; assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
