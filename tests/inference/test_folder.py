import json
import shutil
import socket

import pytest

import spansieve
from spansieve import InputError
from spansieve.storage import model_folder
from spansieve.storage.config import CONFIG
from spansieve.storage.integrity import FORMAT_VERSION
from tests import tiny
from tests.support import ROOT
from tests.tiny import found, places

FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained(), tmp_path / "copy")


def edit_config(path, **changes):
    config = json.loads((path / CONFIG).read_text())
    (path / CONFIG).write_text(json.dumps(config | changes))


def test_a_format_1_model_still_predicts_what_it_did():
    model = spansieve.load(FORMAT_1 / "model")
    documents = list(spansieve.read(FORMAT_1 / "expected.jsonl"))
    assert sum(len(document.entities) for document in documents) > 5
    for document in documents:
        entities = model.predict(document.text)
        assert places(entities) == places(document.entities)
        assert [e.score for e in entities] == pytest.approx([e.score for e in document.entities], abs=1e-3)


def test_a_folder_holds_json_safetensors_and_a_card(copy):
    assert {path.name for path in copy.iterdir()} == {*model_folder.FILES, "metrics.jsonl"}
    assert "| PER | 100.0 | 100.0 | 100.0 |" in (copy / "README.md").read_text()


def test_it_loads_without_the_network_or_its_encoder(train, tmp_path, monkeypatch):
    encoder = tiny.make_encoder(tmp_path / "encoder")
    expected = train(encoder=encoder).predict("Omar is in Oslo.", threshold=0)
    shutil.rmtree(encoder)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    assert spansieve.load(tmp_path / "model").predict("Omar is in Oslo.", threshold=0) == expected != []


@pytest.mark.parametrize("name", [CONFIG, model_folder.ENCODER, model_folder.TOKENIZER, model_folder.WEIGHTS])
@pytest.mark.parametrize("damage", ["missing", "cut", "empty object"])
def test_damage_is_reported(copy, name, damage):
    path = copy / name
    content = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(content[: len(content) // 2] if damage == "cut" else b"{}")
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        spansieve.load(copy)


def test_altered_weights_are_noticed(copy):
    content = bytearray((copy / model_folder.WEIGHTS).read_bytes())
    content[-100] ^= 1
    (copy / model_folder.WEIGHTS).write_bytes(content)
    with pytest.raises(InputError, match="checksum"):
        spansieve.load(copy)


def test_files_of_different_models_are_noticed(copy):
    edit_config(copy, labels=["PER"])
    with pytest.raises(InputError, match=r"damaged: it has 1 labels, and the model 3"):
        spansieve.load(copy)


def test_a_newer_format_is_refused(copy):
    edit_config(copy, format_version=FORMAT_VERSION + 1, settings="anything")
    with pytest.raises(InputError, match="newer spansieve: upgrade"):
        spansieve.load(copy)


def test_pickled_weights_are_refused(copy):
    (copy / model_folder.WEIGHTS).rename(copy / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickle can run code"):
        spansieve.load(copy)


def test_labels_stay_text_in_the_card(train, tmp_path):
    document = spansieve.Document("Oslo", [spansieve.Entity(0, 4, "Oslo", "<b>|[x](y)")])
    assert found(train([document]).predict("Oslo", threshold=0)) == [("Oslo", "<b>|[x](y)")]
    assert r"| &lt;b&gt;\|\[x\](y) |" in (tmp_path / "model" / "README.md").read_text()
