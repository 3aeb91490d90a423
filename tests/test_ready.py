"""The models that come with the package."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import spansieve
from spansieve.storage.hub import READY
from spansieve.storage.model_folder import read_model
from spansieve.storage.ready import read_weights
from tests import tiny
from tests.formats.document_samples import pdf
from tests.support import ROOT, call, run

TEXT = "On Monday, Ngozi Adeyemi of the Bank of England paid $4.5 million for Siemens's plant in Toronto."
FOUND = [
    ("Monday", "DATE"),
    ("Ngozi Adeyemi", "PERSON"),
    ("Bank of England", "ORG"),
    ("$4.5 million", "MONEY"),
    ("Siemens", "ORG"),
    ("Toronto", "GPE"),
]
each_model = pytest.mark.parametrize("name", READY)


@each_model
def test_it_reads_a_pdf_without_torch_a_compiler_or_a_network(name, tmp_path):
    for module in ("torch", "transformers", "numba", "huggingface_hub"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('imported')")
    (report := tmp_path / "report.pdf").write_bytes(pdf([(20, 700, TEXT)]))
    result = run("predict", name, report, env={"PYTHONPATH": str(tmp_path)})
    assert [(each["text"], each["label"]) for each in json.loads(result.stdout)["entities"]] == FOUND, result.stderr


@each_model
def test_a_text_has_the_same_entities_in_any_case_and_any_company(name, loaded):
    model = loaded(name)
    alone = model.predict(TEXT)
    together = model.predict([*(each.text for each in tiny.corpus()), TEXT, "word " * 700])[-2]
    assert tiny.places(together) == tiny.places(alone)
    assert [each.score for each in together] == pytest.approx([each.score for each in alone], abs=1e-4)
    for change in (str.lower, str.upper):
        assert {(change(text), label) for text, label in FOUND[1:3]} <= set(tiny.found(model.predict(change(TEXT))))


@each_model
def test_torch_takes_the_same_weights_and_training_goes_on_from_them(name, loaded, tmp_path):
    scores = [
        [e.score for e in each.predict(TEXT)] for each in (loaded(name), spansieve.load(name, precision="float32"))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.1)  # torch does not round activations
    drugs = [tiny.document(f"Take [{drug}|DRUG] in Oslo on Monday.") for drug in ("aspirin", "insulin", "codeine")]
    model = spansieve.train(drugs * 4, drugs, out=tmp_path, init=name, epochs=12, batch_size=4, quiet=True)
    found = tiny.found(model.predict("Take insulin in Oslo on Monday."))
    assert found == [("insulin", "DRUG"), ("Oslo", "GPE"), ("Monday", "DATE")]


def test_a_cnn_starts_from_en_fast_unless_told_not_to(tmp_path, minilm):
    ready = read_weights(READY["en-fast"]).weights["encoder.blocks.0.mix.weight"]
    for starter, is_near in (("auto", True), ("none", False)):
        options = {"encoder": "cnn", "starter": starter, "epochs": 1, "encoder_lr": 1e-6, "quiet": True}
        spansieve.train(tiny.corpus(), tiny.corpus(), out=tmp_path / starter, **options)
        assert (
            abs(read_model(tmp_path / starter).weights["encoder.blocks.0.mix.weight"] - ready).max() < 1e-3
        ) == is_near


@each_model
def test_redact_leaves_dates_and_numbers_unless_asked(name, loaded):
    masked = "On Monday, [PERSON] of the [ORG] paid $4.5 million for [ORG]'s plant in [GPE]."
    assert loaded(name).redact(TEXT) == masked
    assert loaded(name).redact("Ana Ruiz gave evidence.\nRUIZ: I was at home.").endswith("[PERSON]: I was at home.")
    assert loaded(name).redact(TEXT, labels=["DATE"]) == TEXT.replace("Monday", "[DATE]")


def test_a_model_in_a_folder_of_that_name_wins_and_documents_there_do_not(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en").mkdir()
    (tmp_path / "en/a.txt").write_text(TEXT)
    assert json.loads(call("predict", "en", "en").stdout)["entities"][1]["label"] == "PERSON"
    shutil.copytree(trained(), "en", dirs_exist_ok=True)
    assert spansieve.load("en").labels == ("LOC", "ORG", "PER")
    assert (
        "--init" in call("train", ROOT / "src/spansieve/example/dev.jsonl", "--encoder", "en-fast", "--out", "x").stderr
    )


def test_both_are_small_and_have_a_card():
    assert sum(path.stat().st_size for folder in READY.values() for path in folder.iterdir()) < 40e6
    assert sum(path.stat().st_size for path in (ROOT / "ready/teacher").iterdir()) < 4e6
    assert all("model-labelled" in (folder / "README.md").read_text() for folder in READY.values())


def test_only_a_ready_model_leaves_an_event_of_ordinary_words(loaded):
    ready, text = loaded("en"), "He fought in the Second World War."
    own = spansieve.Recognizer(replace(ready._model, config=replace(ready._model.config, unmasked=())))
    assert (ready.redact(text), own.redact(text)) == (text, "He fought in the [EVENT].")


@pytest.mark.parametrize("name", ["en", "en-fast", "in torch"])
def test_threads_may_share_a_model(name, model, loaded):
    model = model if name == "in torch" else loaded(name)
    texts = [each.text for each in spansieve.read(ROOT / "src" / "spansieve" / "example" / "dev.jsonl")]

    def work(number):
        text = texts[number]
        return tiny.places(model.predict(text, threshold=number / 50)), model.redact(text), len(model.readings(text))

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(work, range(len(texts))))
    assert together == list(map(work, range(len(texts))))
