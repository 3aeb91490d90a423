"""The distribution without torch stays in step with the whole one."""

import json
import tomllib

import pytest

from tests.support import ROOT, run

WHOLE, SMALL = (tomllib.loads((ROOT / each / "pyproject.toml").read_text())["project"] for each in (".", "runtime"))
ONLY_FOR_TRAINING = ("protobuf", "sentencepiece", "torch", "transformers")


def test_it_has_the_same_version_commands_and_ranges():
    assert all(SMALL[key] == WHOLE[key] for key in ("version", "requires-python", "scripts", "entry-points"))
    extras = WHOLE["optional-dependencies"]
    expected = {each for each in WHOLE["dependencies"] if not each.startswith(ONLY_FOR_TRAINING)}
    assert set(SMALL["dependencies"]) == expected
    assert all(SMALL["optional-dependencies"][name] == extras[name] for name in ("serve", "tables"))


def test_the_dockerfile_parses_as_meant():
    dockerfile = pytest.importorskip("dockerfile", reason="needs BuildKit's parser, which is built for few systems")
    last = {each.cmd.upper(): each.value for each in dockerfile.parse_file(str(ROOT / "runtime" / "Dockerfile"))}
    assert last["COPY"] == ("${MODEL:?}", "/model") and int(last["USER"][0]) > 0
    assert int(last["ENTRYPOINT"][last["ENTRYPOINT"].index("--stop-seconds") + 1]) < 10  # what `docker stop` allows


def test_without_torch_an_export_runs_and_a_model_says_what_it_needs(trained, exported, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('No module named torch', name='torch')")
    record = json.dumps({"text": "Li Wei works at Acme."})
    masked = run("redact", exported(), "-", "--threshold=0.5", stdin=record, cwd=tmp_path)
    assert json.loads(masked.stdout) == {"text": "[PER] works at [ORG]."}
    refused = run("predict", trained(), "--text", "Oslo", cwd=tmp_path)
    assert refused.returncode == 2 and "runs only exports" in refused.stderr
