"""Another device gives what the CPU gives."""

import json

import pytest
import torch

import spansieve
from spansieve.nn import FilteredSemiCRF, LinearChainCRF, SemiMarkovCRF
from spansieve.training.run_folder import METRICS
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")  # the simulated device does copy

KINDS = [
    {},
    {"model": "crf"},
    {"model": "semi-crf", "span": "conv"},
    {"model": "local", "span": "max-pool"},
    {"nested": True, "span": "conv-shared"},
    {"evidence": "boundaries", "context": 4},
    {"freeze_encoder": True, "span": "first-token"},
    {"encoder": "cnn"},
]
TEXTS = [each.text for each in tiny.corpus()]


def losses(folder):
    return [json.loads(line)["loss"] for line in (folder / METRICS).read_text().splitlines()]


def assert_same_entities(found, expected):
    assert any(expected) and list(map(tiny.places, found)) == list(map(tiny.places, expected))
    assert [e.score for each in found for e in each] == pytest.approx(
        [e.score for each in expected for e in each], abs=1e-3
    )


def test_the_device_refuses_a_misplaced_tensor(device):
    there = torch.ones(2, device=device)
    with pytest.raises(RuntimeError, match="same device"):
        there + torch.ones(2)
    with pytest.raises(TypeError):
        there.numpy()


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_training_has_the_cpus_loss(train, tmp_path, device, options):
    for place in ("cpu", device):  # dropout draws other numbers on another device
        train(out=tmp_path / place, device=place, precision="float32", dropout=0, epochs=1, batch_size=4, **options)
    assert losses(tmp_path / device) == pytest.approx(losses(tmp_path / "cpu"), rel=2e-3)


@pytest.fixture(params=[{}, {"model": "crf"}, {"model": "semi-crf"}, {"nested": True}], ids=str)
def folder(request, trained):
    return trained(**request.param)


@pytest.mark.parametrize("asked", [{}, {"threshold": 0.01}], ids=str)
def test_prediction_has_the_cpus_entities(folder, device, asked):
    here, there = (spansieve.load(folder, device=each, precision="float32") for each in ("cpu", device))
    assert_same_entities(there.predict(TEXTS, **asked), here.predict(TEXTS, **asked))


def test_a_tagger_has_the_cpus_entities(tmp_path, device):
    tagger = tiny.make_encoder(tmp_path, tags=["O", "B-PER", "I-PER"])
    here, there = (spansieve.load(tagger, device=each, precision="float32") for each in ("cpu", device))
    assert_same_entities(there.predict(TEXTS), here.predict(TEXTS))


def test_a_starter_that_is_made_there_applies_here(encoder, corpus_file, train, tmp_path, device):
    spansieve.pretrain(corpus_file, out=tmp_path / "starter", encoder=encoder, device=device, quiet=True)
    for place in ("cpu", device):
        train(out=tmp_path / place, starter=tmp_path / "starter", device=place, precision="float32", dropout=0)
    assert losses(tmp_path / device) == pytest.approx(losses(tmp_path / "cpu"), rel=2e-3)


@pytest.mark.parametrize("layer", [LinearChainCRF, SemiMarkovCRF, FilteredSemiCRF])
def test_the_layers_have_the_cpus_gradients(device, layer):
    def gradients(place):
        torch.manual_seed(0)
        module, shape = layer(3).to(place), (1, 5, 3) if layer is LinearChainCRF else (1, 5, 2, 3)
        scores = [torch.randn(shape).to(place).requires_grad_() for _ in range(2 if layer is FilteredSemiCRF else 1)]
        gold = (
            torch.tensor([[0, 1, 2, 0, 0]]).to(place)
            if layer is LinearChainCRF
            else [[(0, 1, 1), (1, 3, 2), (3, 5, 1)]]
        )
        module.loss(*scores, gold).sum().backward()
        return [each.grad.cpu() for each in (*scores, *module.parameters())]

    torch.testing.assert_close(gradients(device), gradients("cpu"))
