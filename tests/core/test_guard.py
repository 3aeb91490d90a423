"""No command writes to a file that it reads, and those that did no harm still work."""

import shutil
import subprocess

import pytest
from typer.testing import CliRunner

import spansieve
from spansieve import InputError
from spansieve.cli.main import app
from tests import tiny
from tests.support import COMMAND, ROOT

EXPORT, MODEL = (ROOT / "tests" / "fixtures" / "format-1" / name for name in ("export", "model"))


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("data", "run", "out.jsonl.partial"):
        (tmp_path / folder).mkdir()
    for name in ("a.jsonl", "far.jsonl", "data/train.conll", "doc.ann", "run/metrics.jsonl", "results.csv"):
        spansieve.write(tiny.corpus(), name)
    shutil.copy("a.jsonl", "out.jsonl.partial/records.jsonl")
    shutil.copy("doc.ann", "doc.a1")
    (tmp_path / "link.jsonl").symlink_to("a.jsonl")
    (tmp_path / "hard.jsonl").hardlink_to("a.jsonl")
    (tmp_path / "data" / "near.jsonl").symlink_to("../far.jsonl")
    (tmp_path / "pair.txt").symlink_to("a.jsonl")
    (tmp_path / "pair.ann").touch()
    (tmp_path / "run" / "README.md").write_text("epochs = 1")
    (tmp_path / "plan.toml").write_text('[corpora.one]\ntrain = "results.csv"\ndev = "a.jsonl"')
    shutil.copytree(EXPORT, "export")
    shutil.copytree(MODEL, "model")


@pytest.mark.parametrize(
    "line",
    [
        "convert doc.ann doc.txt --to conll",
        "convert doc.a1 doc.txt --to conll",
        "convert doc.txt doc.ann",
        "convert a.jsonl pair.ann",
        "convert data data/train.conll",
        "convert data far.jsonl",
        "convert a.jsonl link.jsonl",
        "convert link.jsonl hard.jsonl",
        "predict export doc.ann --out doc.txt",
        "predict export doc.txt --out doc.ann",
        "predict export out.jsonl.partial/records.jsonl --out out.jsonl",
        "predict export a.jsonl --out export/spansieve.json",
        "evaluate export doc.ann --html doc.txt",
        "evaluate export a.jsonl --html export/tokenizer.json",
        "score a.jsonl a.jsonl --against far.jsonl --html data/near.jsonl",
        "train run/metrics.jsonl --out run --overwrite",
        "train a.jsonl --dev run/metrics.jsonl --out run --overwrite",
        "train a.jsonl --config run/README.md --out run --overwrite",
        "train a.jsonl --encoder model --out model --overwrite",
        "distill model a.jsonl --out model --overwrite",
        "export model --out export --overwrite --dev export/README.md",
        "study plan.toml --out .",
    ],
)
def test_a_command_that_would_write_over_its_input_is_refused(tmp_path, line):
    before = contents(tmp_path)
    with pytest.raises(InputError, match="also an input"):
        command(line)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "line",
    [
        "convert a.jsonl a.txt --to conll",
        "convert a.jsonl doc.ann",
        "convert doc.ann doc.jsonl",
        "predict export a.jsonl --out export/found.json",
    ],
)
def test_output_beside_an_input_may_be_written_again(line):
    assert [command(line).exit_code for _ in range(2)] == [0, 0]


def test_a_new_file_in_the_input_folder_is_written_with_a_warning(caplog):
    command("convert data data/all.jsonl")
    assert len(list(spansieve.read("data/all.jsonl"))) > 1 and "inside the input folder" in caplog.text


def test_a_model_may_be_trained_into_the_folder_of_its_data(train, tmp_path):
    assert train(tmp_path / "a.jsonl", out=tmp_path, epochs=1).labels == ("LOC", "ORG", "PER")


def test_redirected_streams_count_as_their_files(tmp_path):
    before = contents(tmp_path)
    for stream, mode, arguments in (("stdin", "rb", ["-", "a.jsonl"]), ("stdout", "ab", ["a.jsonl", "-"])):
        with (tmp_path / "a.jsonl").open(mode) as file:
            result = subprocess.run([*COMMAND, "convert", *arguments], stderr=subprocess.PIPE, **{stream: file})
        assert result.returncode == 2 and b"also an input" in result.stderr
    assert contents(tmp_path) == before


def test_in_python_a_file_is_refused_while_it_is_to_be_read_and_is_otherwise_replaced_whole():
    with pytest.raises(InputError, match="also an input"):
        spansieve.write(spansieve.read(["far.jsonl", "doc.ann"]), "doc.txt", to="conll")
    with pytest.raises(InputError, match="also an input"):
        spansieve.score("a.jsonl", "a.jsonl").write_html("a.jsonl")
    spansieve.write((document for document in spansieve.read("a.jsonl")), "a.jsonl")
    assert list(spansieve.read("a.jsonl")) == tiny.corpus()
