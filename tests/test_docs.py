"""The manual's commands and code run as written, with tiny models in place of those from the Hub."""

import re
import shlex
import shutil

import pytest
import typer
from typer.testing import CliRunner

import spansieve
from spansieve.cli.main import app
from tests import tiny
from tests.formats.document_samples import pdf
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
RULES = ROOT / "docs" / "rules.md"
# These need a port, a cluster or the Hub, and have tests of their own. Here their flags are checked.
ONLY_PARSED = re.compile(r"spansieve (label|serve|push|predict-corpus)|torchrun|you/your-model|--data ")


def blocks(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if "spansieve" in words and words[0] not in ("cd", "git", "pip"):
            yield line, words[words.index("spansieve") + 1 :]


@pytest.fixture
def workplace(trained, encoder, corpus_file, tmp_path, monkeypatch):
    """A folder with every file that the manual mentions."""
    monkeypatch.chdir(tmp_path)
    for name in ("train", "dev", "test", "export", "products", "corpus", "predicted", "new", "old", "mail", "labels"):
        shutil.copy(corpus_file, f"{name}.jsonl")
    shutil.copy(corpus_file, "export.json")
    for name in ("train", "dev", "test"):
        assert CliRunner().invoke(app, ["convert", str(corpus_file), f"{name}.conll", "--keep-text"]).exit_code == 0
        shutil.copy(f"{name}.conll", f"{name}.txt")
    shutil.copy(ROOT / "README.md", ".")
    (tmp_path / "notes").mkdir()
    for name in ("report.txt", "train-text.txt", "notes/a.txt"):
        (tmp_path / name).write_text("\n".join(document.text for document in tiny.corpus()))
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/a.pdf").write_bytes(pdf([(72, 700, "Ana Ruiz works for Siemens in Oslo.")]))
    (tmp_path / "calls.csv").write_text("id,notes\n1,Omar rang.\n")
    (tmp_path / "rules.jsonl").write_text(re.search(r"```json\n(.*?)```", RULES.read_text(), re.DOTALL)[1])
    (tmp_path / "output.txt").write_text("Oslo B-LOC B-LOC\n")
    for name in ("my-model", "new-model", "old-model"):
        shutil.copytree(trained(), name)
    # A folder is looked for before the Hub is.
    for name in ("FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"):
        shutil.copytree(encoder, name)
    tiny.make_encoder(tmp_path / "dslim/bert-base-NER", tags=["O", "B-PER", "I-PER", "B-LOC", "I-LOC"])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path


def make_room(code):
    """A page's examples stand alone, so each may write `my-model`."""
    if re.search(r'(--out |out=")my-model(?![\w-])', code):
        shutil.rmtree("my-model")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page.stem != "layers"], ids=lambda p: p.stem
)
def test_the_examples_run(page, workplace):
    names = {"spansieve": spansieve, "model": spansieve.load("my-model")}
    for language, code in blocks(page):
        if language == "toml" and "[corpora" in code:  # the plan of the command before it
            (workplace / "plan.toml").write_text(code.replace("[0, 1, 2]", "0").replace("true", "true\nepochs = 1"))
    for language, code in blocks(page):
        if language == "python":
            make_room(code)
            exec(code, names)
        for line, arguments in commands(code) if language == "sh" else ():
            if ONLY_PARSED.search(line):
                typer.main.get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
            else:
                make_room(line)
                result = CliRunner().invoke(app, arguments, input="A title\n", catch_exceptions=False)
                assert result.exit_code == 0, (line, result.output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings], file


def test_the_reference_lists_exactly_what_is_public():
    listed = set(re.findall(r"^\| `([\w-]+)", (ROOT / "docs" / "reference.md").read_text(), re.MULTILINE))
    methods = [name for name in vars(spansieve.Recognizer) if not name.startswith("_")]
    assert listed == {"spansieve", *spansieve.__all__, *methods, *typer.main.get_command(app).commands}
