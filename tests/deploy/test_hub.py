"""The real Hub client, against a mock of the Hub on loopback."""

import json

import pytest

import spansieve
from spansieve import InputError
from spansieve.storage import model_folder
from tests import mock_hub, tiny
from tests.mock_hub import NAME
from tests.support import run

TEXT = "Ana Ruiz lives in Oslo."


@pytest.fixture
def hub(tmp_path):
    with mock_hub.running() as server:
        env = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "cache")}
        env |= {"HF_TOKEN": "hf_test", "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
        server.run = lambda *arguments, **more: run(*arguments, env=env | more)
        yield server


def test_push_then_load_by_name_and_revision(hub, trained, exported):
    first = hub.run("push", exported(), NAME).stdout.strip()
    assert hub.created[0].get("private") or hub.created[0]["visibility"] == "private"
    assert hub.run("push", trained(), NAME).returncode == 0
    assert set(hub.commits["main"]) == set(model_folder.FILES) and b"| PER |" in hub.commits["main"]["README.md"]
    for flags, env in ((["--revision", first], {}), (["--revision", first], {"HF_HUB_OFFLINE": "1"}), ([], {})):
        result = hub.run("predict", NAME, "--text", TEXT, *flags, **env)
        assert [entity["text"] for entity in json.loads(result.stdout)["entities"]] == ["Ana Ruiz", "Oslo"]
    missing = hub.run("predict", NAME, "--text", TEXT, "--revision", "v9")
    assert missing.returncode == 2 and "at revision 'v9'" in missing.stderr


def test_a_mirror_need_not_say_why_a_file_is_missing(hub):
    hub.is_mirror, hub.head, hub.commits["main"] = True, "0" * 40, {"config.json": b"{}"}
    assert "is not an entity tagger" in hub.run("predict", NAME, "--text", TEXT).stderr
    assert "could not be fetched" in hub.run("predict", "someone/else", "--text", TEXT).stderr


def test_a_refused_upload_is_one_message(hub, trained):
    result = hub.run("push", trained(), NAME, HF_TOKEN="hf_other")
    assert result.returncode == 1 and "hf auth login" in result.stderr and "Traceback" not in result.stderr


def test_a_models_own_code_is_never_run(train, tmp_path):
    tiny.make_encoder(tmp_path / "own", tags=["O", "B-PER"])
    (tmp_path / "own" / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "own" / "config.json").read_text())
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoModelForTokenClassification"], "code.Own")
    (tmp_path / "own" / "config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": classes}))
    for use in (spansieve.load, lambda path: train(encoder=path)):
        with pytest.raises(InputError, match="no code of its own"):
            use(tmp_path / "own")
    assert not (tmp_path / "ran").exists()
