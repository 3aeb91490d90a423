import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import spansieve
from spansieve import InputError
from spansieve.inference.decoders.base import named_scores
from spansieve.models.heads import head_class
from spansieve.text import featurisers
from spansieve.text.featurisers import SUBWORDS, word_codes
from spansieve.text.pieces import PieceTokenizer
from tests import tiny
from tests.support import run
from tests.tiny import found, places

TEXTS = [*(document.text for document in tiny.corpus()), "Omar", ".", "Omar and Li Wei " * 200]


def random_texts(count):
    rng, words = random.Random(0), " ".join(TEXTS[:10]).split()
    words += ["".join(rng.choices("abcOLé1", k=rng.choice([3, 6, 70]))) for _ in range(60)]
    return [" ".join(rng.choices(words, k=rng.randint(1, 30))) for _ in range(count)]


@pytest.fixture(scope="module")
def cnn(encoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("cnn")
    spansieve.train(tiny.corpus(), tiny.corpus(), out=out, encoder=f"cnn:{encoder}", **tiny.OVERFIT | {"epochs": 40})
    return out


@pytest.fixture(scope="module")
def export(cnn, tmp_path_factory):
    spansieve.export(cnn, out=(out := tmp_path_factory.mktemp("export")), int8=True, dev=tiny.corpus())
    return out


def test_it_learns_and_has_defaults_of_its_own(cnn):
    assert spansieve.load(cnn).evaluate(tiny.corpus()).f1 == 1
    stored = json.loads((cnn / "spansieve.json").read_text())
    assert (stored["spec"]["encoder_kind"], stored["spec"]["sieve"], stored["recipe"]["clip"]) == ("cnn", 1e-3, 5)


@pytest.mark.parametrize(
    "options", [{"model": "crf"}, {"model": "semi-crf", "block": 24}, {"model": "local", "nested": True}]
)
def test_it_takes_every_head(overfit, encoder, options):
    model = overfit(encoder=f"cnn:{encoder}", **options)
    assert model.evaluate(tiny.corpus()).f1 > 0.9


def test_it_can_be_continued_and_be_a_student(cnn, encoder, trained, train, tmp_path):
    more = [tiny.document("[Omar|PER] came on [Monday|DAY].")]
    assert "DAY" in train(more, init=cnn).labels
    student = spansieve.distill(
        trained(), TEXTS[:10], out=tmp_path / "student", dev=tiny.corpus(), encoder=f"cnn:{encoder}", **tiny.OVERFIT
    )
    assert student.evaluate(tiny.corpus()).f1 > 0.9


@pytest.mark.parametrize("options", [{"freeze_encoder": True}, {"evidence": "boundaries"}])
def test_what_needs_pretrained_layers_is_refused(train, options):
    with pytest.raises(InputError, match="needs a pretrained encoder"):
        train(encoder="cnn", **options)


def test_it_has_no_starter(corpus_file, tmp_path):
    with pytest.raises(InputError, match="give that model as --init"):
        spansieve.pretrain(corpus_file, out=tmp_path / "starter", encoder="cnn")


def test_constraints_and_readings_hold_under_the_early_sieve(cnn):
    model = spansieve.load(cnn)
    assert ("Oslo", "LOC") not in found(model.predict(TEXTS[0], forbid=[(18, 22, "LOC")]))
    assert found(model.predict(TEXTS[0], force=[(9, 14, "ORG")]))[1] == ("lives", "ORG")
    assert places(model.readings(TEXTS[0], 3)[0].entities) == places(model.predict(TEXTS[0]))


@pytest.mark.parametrize("model", ["filtered-semi-crf", "local"])
def test_the_early_sieve_scores_what_it_keeps_as_the_full_head_does_and_drops_only_the_unlikely(cnn, model):
    config = spansieve.load(cnn)._model.config
    torch.manual_seed(0)
    sieved, full = (
        head_class(model)(16, replace(config, spec=replace(config.spec, model=model, sieve=chance))).eval()
        for chance in (0.02, 0.0)
    )
    for parameter in full.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    sieved.load_state_dict(full.state_dict())
    words = torch.randn(3, 9, 16)
    some = named_scores({name: sieved(words)[name].detach().numpy() for name in sieved.decoded}, (3, 9), full.max_width)
    some, every = {name: torch.from_numpy(array) for name, array in some.items()}, full(words)
    is_kept = some["local"][..., 1] > -1e3
    for name in full.decoded:
        assert torch.allclose(some[name][is_kept], every[name][is_kept], atol=1e-3)
    fits = torch.arange(9)[:, None] + torch.arange(config.spec.max_width) < 9
    chances = full.evidence(words)[1][..., 1:].exp().sum(-1)
    assert is_kept.any() and 0 < chances[~is_kept & fits].max() < 0.02


def test_an_export_takes_a_batch_in_which_no_span_passes_the_sieve(cnn, export):
    original = spansieve.load(cnn)
    text = next(text for text in ["Ada moved.", *random_texts(200)] if not original.predict(text, threshold=0))
    assert spansieve.load(export).predict(text, threshold=0.5) == []


@pytest.mark.parametrize("kind", ["cnn", "export"])
def test_the_cache_is_bounded_and_changes_no_answer(request, monkeypatch, kind):
    folder, texts = request.getfixturevalue(kind), random_texts(60)
    together = spansieve.load(folder).predict(texts, threshold=0.05)
    monkeypatch.setattr(featurisers, "CACHED_WORDS", 20)
    model = spansieve.load(folder)
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda text: model.predict(text, threshold=0.05), texts))
    assert any(together) and list(map(places, alone)) == list(map(places, together))
    assert [e.score for each in alone for e in each] == pytest.approx(
        [e.score for each in together for e in each], abs=1e-4
    )
    cached = model._model.backend._feeder._stored[0]
    assert 0 < len(cached) <= 20 and max(map(len, cached)) < 70


def test_an_export_needs_no_torch_and_can_be_pickled(export, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    result = run("predict", export, "--text", TEXTS[0], cwd=tmp_path)
    assert [entity["text"] for entity in json.loads(result.stdout)["entities"]] == ["Ana Ruiz", "Oslo"]
    model = spansieve.load(export)
    expected = model.predict(TEXTS)
    assert pickle.loads(pickle.dumps(model)).predict(TEXTS) == expected


def test_word_codes_depend_on_the_word_alone_and_stay_as_stored_models_know_them():
    tokenizer = PieceTokenizer(tiny.make_tokenizer("wordpiece").to_str())
    words = ["Oslo", "OSLO", "xylophones", "3.5", "\ud800", "é" * 500]
    codes = word_codes(words, tokenizer)
    assert (codes == np.vstack([word_codes([word], tokenizer) for word in words])).all()
    assert (codes[0, :SUBWORDS] == codes[1, :SUBWORDS]).all() and codes[0, SUBWORDS] != codes[1, SUBWORDS]
    assert codes[[0, 3], SUBWORDS:].tolist() == [
        [361, 1792, 1342, 210, 230],
        [2033, 936, 663, 1103, 1233],
    ]
