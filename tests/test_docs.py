"""The manual runs in order, as written, in one copy of the example. A tiny encoder stands in for the Hub's."""

import inspect
import re
import shlex
import shutil
import subprocess
import textwrap
from contextlib import chdir
from typing import get_args

import numpy as np
import pytest
import torch
import typer

import spansieve
from spansieve import nn, structures
from spansieve.cli.main import app
from spansieve.evaluation import Evaluation
from spansieve.options.training import FAST_ENCODER
from tests import tiny
from tests.labelling.conftest import Client
from tests.support import COMMAND, ROOT, call

README = ROOT / "README.md"
MANUAL = [README, *sorted((ROOT / "docs").glob("*.md"))]
IN_ORDER = re.findall(r"\]\((docs/\w+\.md)\)", README.read_text(encoding="utf-8").partition("## The manual")[2])
EXAMPLE = ROOT / "src" / "spansieve" / "example"
# These need a fixed port, a cluster, the Hub or licensed corpora, and have tests of their own. Their flags are checked.
ONLY_PARSED = re.compile(r"spansieve (serve|predict-corpus)|you/your-model|--data ")
ONLY_COMPILED = (spansieve.label, spansieve.predict_corpus, spansieve.push_to_hub)
SENTENCES = 30


def blocks(page, languages="sh|python"):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def public_functions():
    classes = (spansieve.Recognizer, Evaluation)
    modules = (spansieve, nn, structures, structures.chain, structures.semi_markov, structures.filtered)
    found = [getattr(module, name) for module in modules for name in module.__all__]
    found += [each for owner in classes for name, each in vars(owner).items() if not name.startswith("_")]
    is_error = lambda each: inspect.isclass(each) and issubclass(each, Exception)  # noqa: E731
    return [each for each in found if (inspect.isfunction(each) or inspect.isclass(each)) and not is_error(each)]


def example_of(function):
    """It is the last paragraph before the options."""
    return textwrap.dedent(function.__doc__.partition("\n\nOptions:")[0].rstrip().rpartition("\n\n")[2])


def copy_example(folder, encoder):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    for name in ("train.jsonl", "test.jsonl"):
        (folder / name).write_bytes(b"".join((folder / name).read_bytes().splitlines(keepends=True)[:SENTENCES]))
    shutil.copytree(encoder, folder / FAST_ENCODER)  # a folder is looked for before the Hub is


def label_as_a_person(arguments):
    with subprocess.Popen([*COMMAND, *arguments, "--no-browser"], stdout=subprocess.PIPE, text=True) as process:
        try:
            client = Client(process.stdout.readline().strip(), None)
            while view := client("next"):
                places = re.finditer("Gdynia|Rotterdam|Valencia|Riga|Oslo|Lima", view["text"])
                client.answer(view, *((*place.span(), "place") for place in places))
        finally:
            process.kill()


def run_line(line):
    words = shlex.split(line, comments=True)
    if words[:1] != ["spansieve"]:
        assert words[0] in ("pip", "cp"), line
    elif ONLY_PARSED.search(line):
        typer.main.get_command(app).commands[words[1]].make_context(words[1], words[2:])
    elif words[1] == "label":
        label_as_a_person(words[1:])
    else:
        result = call(*words[1:])
        assert result.returncode == 0, (line, result.stderr)


def test_the_pages_and_then_the_docstrings_run_in_order(tmp_path, monkeypatch):
    assert sorted(ROOT / page for page in IN_ORDER) == MANUAL[1:]
    copy_example(tmp_path, tiny.make_encoder(tmp_path / "encoder"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    names = {"np": np, "torch": torch}
    with chdir(tmp_path):
        for page in [README, *(ROOT / page for page in IN_ORDER)]:
            for language, code in blocks(page):
                if language == "python":
                    exec(code, names)
                for line in code.splitlines() if language == "sh" else ():
                    run_line(line)
        names["semi_markov"] = structures.semi_markov
        for function in public_functions():
            code = compile(example_of(function), function.__qualname__, "exec")
            if function not in ONLY_COMPILED:
                exec(code, names)


@pytest.mark.parametrize("function", public_functions(), ids=lambda each: f"{each.__module__}.{each.__name__}")
def test_a_docstring_has_every_parameter_and_an_example(function):
    assert re.search(rf"\b{function.__name__}\(", example_of(function)) or function is spansieve.Recognizer
    text = function.__doc__ + (function.__init__.__doc__ or "" if inspect.isclass(function) else "")
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            assert not [key for key in get_args(parameter.annotation)[0].__annotations__ if f"    {key}=" not in text]
        elif name != "self" and function is not spansieve.Recognizer:
            assert f"`{name}`" in text, name


@pytest.mark.parametrize(
    ("page", "language", "file"), [("study", "toml", "plan.toml"), ("prediction", "json", "rules.jsonl")]
)
def test_a_page_shows_the_examples_own_file(page, language, file):
    assert blocks(ROOT / "docs" / f"{page}.md", language) == [(language, (EXAMPLE / file).read_text(encoding="utf-8"))]


@pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings], file


def test_the_manual_is_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) <= 18_000


def test_the_reference_lists_exactly_what_is_public():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    methods = [name for name in vars(spansieve.Recognizer) if not name.startswith("_")]
    assert set(re.findall(r"^\| `(\w+)", page, re.MULTILINE)) == {"spansieve", *spansieve.__all__, *methods}
    commands = re.findall(r"`([\w-]+)`", re.search(r"The commands are (.*?)\n\n", page, re.DOTALL)[1])
    assert sorted(commands) == sorted(typer.main.get_command(app).commands)
