import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import spansieve
from spansieve import InputError
from spansieve.cli.main import app
from spansieve.models.encoders.transformer import TransformerEncoder
from spansieve.storage.config import read_config
from spansieve.storage.model_folder import read_model
from spansieve.text.features.rules import with_matches_hidden
from spansieve.training import probe
from tests import tiny
from tests.test_effects import cued_sentences
from tests.training.samples import in_cities

TEXTS = [each.text for each in tiny.corpus()]


@pytest.fixture(scope="module")
def probed(encoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("probe")
    spansieve.write(cued_sentences(150, seed=0), out / "train.jsonl")
    arguments = ["train", out / "train.jsonl", "--probe", "--out", out / "model", "--encoder", encoder]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert "Out-of-fold F1" in result.stderr
    return out / "model"


def test_a_probe_reads_a_names_neighbours_and_leaves_the_encoder_as_it_was(probed, encoder):
    test = [each for each in cued_sentences(200, seed=1) if " " not in each.entities[0].text]
    assert spansieve.load(probed).evaluate(test).f1 > 0.8  # guessing the labels would give a third
    saved, weights = read_model(probed).weights, TransformerEncoder.pretrained(encoder)[0].state_dict()
    assert all(np.array_equal(saved[f"encoder.{name}"], each) for name, each in weights.items())


def test_a_probes_answers_depend_neither_on_the_batch_nor_on_the_back_end(probed, tmp_path):
    texts = [*(each.text for each in cued_sentences(12, seed=2)), "Oslo", "we met Ana"]
    spansieve.export(probed, out=tmp_path)
    model = spansieve.load(probed)
    alone = [model.predict(text, threshold=0.01) for text in texts]
    for together in (each.predict(texts, threshold=0.01) for each in (model, spansieve.load(tmp_path))):
        assert list(map(tiny.places, together)) == list(map(tiny.places, alone)) and any(alone)
        scores = [[entity.score for each in found for entity in each] for found in (together, alone)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_a_probe_can_be_fine_tuned_later(probed, train):
    assert train(init=probed, **tiny.OVERFIT).evaluate(tiny.corpus()).f1 == 1


def test_all_folds_encode_each_sentence_once(train, monkeypatch):
    rows, run = [], TransformerEncoder.last_and_middle
    monkeypatch.setattr(
        TransformerEncoder,
        "last_and_middle",
        lambda self, arrays: rows.append(len(arrays["firsts"])) or run(self, arrays),
    )
    train(in_cities(20), dev=None, probe=True, epochs=None)
    assert sum(rows) == 20


@pytest.mark.parametrize("is_warm", [False, True])
def test_the_boundaries_are_at_the_least_of_the_penalised_loss(is_warm):
    torch.manual_seed(0)
    layer, words, tags = torch.nn.Linear(4, 5), torch.randn(60, 4) + 3, torch.randint(5, (60,))
    first = layer.weight.detach().clone()
    prior, guess = (first, layer.bias.detach()), (torch.randn(5, 4), torch.randn(5)) if is_warm else None
    weight, bias = probe.fit_boundaries(prior, words.clone(), torch.eye(5, dtype=torch.bool)[tags], guess)
    layer.load_state_dict({"weight": weight, "bias": bias})
    loss = torch.nn.functional.cross_entropy(layer(words), tags, reduction="sum")
    (loss + probe._PENALTY * (layer.weight - first).square().sum()).backward()
    assert layer.weight.grad.abs().max() < 0.05 and layer.bias.grad.abs().max() < 0.05


def test_much_data_is_sampled_with_every_label(train, monkeypatch):
    monkeypatch.setattr(probe, "MOST_WORDS", 100)
    model = train([*in_cities(60), tiny.document("We met [Omar|PER].")], dev=None, holdout=0, probe=True, epochs=None)
    assert ("Omar", "PER") in tiny.found(model.predict("We met Omar.", threshold=0.01))


def test_a_probe_learns_nested_entities(train, tmp_path):
    documents = [tiny.document("We met the [Bank of [Peru|LOC]|ORG] today."), *tiny.corpus()[:2]] * 20
    model = train(documents, dev=None, holdout=0, probe=True, epochs=None)
    assert read_config(tmp_path / "model").spec.nested and model.evaluate(documents[:1]).recall == 1


@pytest.mark.parametrize("options", [{"model": "crf"}, {"encoder": "cnn"}, {"evidence": "tags"}], ids=str)
def test_what_a_probe_cannot_be(train, options):
    with pytest.raises(InputError, match="--probe"):
        train(probe=True, **options)


def test_a_match_of_a_rule_is_hidden_whole_or_not_at_all():
    row = [1, 3, 8, 9, 10, 2, 4, 6, 0]  # no match, one word, three words, forbidden, two words, padding
    hidden = with_matches_hidden(np.array([row] * 400), 0.5, np.random.default_rng(0))
    assert (hidden[:, [0, 5, 8]] == [1, 2, 0]).all()
    for match in (slice(1, 2), slice(2, 5), slice(6, 8)):
        is_kept = (hidden[:, match] == row[match]).all(1)
        assert 160 < is_kept.sum() < 240 and (hidden[~is_kept, match] == 1).all()


@pytest.mark.parametrize(
    "options", [{"probe": True, "epochs": None}, tiny.OVERFIT | {"epochs": 6}], ids=["probe", "tuned"]
)
def test_a_list_of_the_training_entities_does_no_harm(train, tmp_path, options):
    documents, test = cued_sentences(160, seed=0), cued_sentences(60, seed=1)
    listed = "".join(f"{entity.text},{entity.label}\n" for each in documents for entity in each.entities)
    (rules := tmp_path / "rules.csv").write_text("pattern,label\n" + listed)
    plain, listing = (
        train(documents, dev=None, holdout=0, overwrite=True, rules=given, **options).evaluate(test).boundary.f1
        for given in (None, rules)
    )
    assert listing > plain - 0.05 > 0.7
