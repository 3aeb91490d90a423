import shutil

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import spansieve
from spansieve import InputError
from spansieve.cli.main import app
from spansieve.models.encoders.transformer import TransformerEncoder
from spansieve.models.low_rank import adapt, merge
from spansieve.storage import starter as stored
from spansieve.storage.model_folder import read_model
from spansieve.text.duplicates import letters
from spansieve.training import probe
from spansieve.training.optimiser import Optimiser
from spansieve.training.pretrain_job import starter_sentences
from tests import tiny

OTHER = [tiny.document(marked.replace("|PER", "|human").replace("|LOC", "|city")) for marked in tiny.MARKED]
UNTRAINED = {"epochs": 1, "encoder_lr": 1e-9, "head_lr": 1e-9}


@pytest.fixture(scope="module")
def starter(encoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("starters") / "tiny"
    options = {"epochs": 10, "batch_size": 4, "encoder_lr": 1e-2, "rank": 4, "quiet": True}
    return spansieve.pretrain(tiny.corpus() * 4, OTHER * 4, out=out, encoder=encoder, **options)


def test_a_merged_change_gives_what_was_learnt(encoder):
    (adapted, _), (plain, _) = (TransformerEncoder.pretrained(encoder) for _ in range(2))
    adapt(adapted, rank=2)
    changes = {name: torch.nn.init.normal_(each) for name, each in adapted.named_parameters() if each.requires_grad}
    batch = torch.tensor([[0, 9, 20, 2]]), torch.ones(1, 4, dtype=torch.long), torch.tensor([[1, 2]])
    before = plain.eval()(*batch)
    merge(plain, changes)
    torch.testing.assert_close(plain(*batch), adapted.eval()(*batch), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(before, plain(*batch), atol=0.01)


def test_training_begins_with_the_starters_boundaries_and_needs_it_no_longer(train, starter, tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "fit_boundaries", lambda prior, *_: prior)  # which would find them without a starter
    own = shutil.copytree(starter, tmp_path / "starter")
    train(starter=own, **UNTRAINED)
    shutil.rmtree(own)
    assert spansieve.load(tmp_path / "model").evaluate(tiny.corpus()).boundary.f1 > 0.7
    spansieve.export(tmp_path / "model", out=tmp_path / "export")
    assert spansieve.load(tmp_path / "export").evaluate(tiny.corpus()).boundary.f1 > 0.7
    assert (
        train(starter="none", evidence="boundaries", overwrite=True, **UNTRAINED).evaluate(tiny.corpus()).boundary.f1
        < 0.3
    )


def test_auto_applies_only_to_the_very_weights_and_says_so(train, starter, encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(stored, "SHIPPED", starter.parent)
    renamed, altered = (shutil.copytree(encoder, tmp_path / name) for name in ("renamed", "altered"))
    content = bytearray((altered / "model.safetensors").read_bytes())
    content[len(content) // 2] ^= 1
    (altered / "model.safetensors").write_bytes(content)
    for options, applies in (
        ({"encoder": renamed}, True),
        ({"encoder": altered}, False),
        ({"word_evidence": False}, False),
        ({"starter": "none"}, False),
    ):
        train(quiet=False, overwrite=True, **UNTRAINED | options)
        assert ("Starting from the starter" in capsys.readouterr().err) == applies
    with pytest.raises(InputError, match="was made for the weights of"):
        train(encoder=altered, starter=starter, overwrite=True)
    with pytest.raises(InputError, match=r"has no starter\.json"):
        train(starter=tmp_path, overwrite=True)


def test_a_crf_takes_the_encoders_change(train, starter, tmp_path):
    for name in ("none", starter):
        train(model="crf", starter=name, out=tmp_path / str(name == "none"), **UNTRAINED)
    key = "encoder.model.encoder.layer.0.output.dense.weight"
    assert not np.allclose(*(read_model(tmp_path / name).weights[key] for name in ("True", "False")), atol=1e-3)


def test_the_command_resumes_to_the_same_starter(encoder, corpus_file, tmp_path, monkeypatch):
    def pretrain(out, *flags):
        arguments = ["pretrain", corpus_file, "--encoder", encoder, "--out", tmp_path / out, "--epochs", 3, *flags]
        return CliRunner().invoke(app, list(map(str, arguments)))

    update = Optimiser.update
    assert pretrain("whole").exit_code == 0
    with monkeypatch.context() as patched:
        patched.setattr(Optimiser, "update", lambda self, number, batch: update(self, number, batch) / (number < 2))
        assert isinstance(pretrain("stopped").exception, ZeroDivisionError)
    assert "Resuming after update 2" in pretrain("stopped", "--resume").stderr
    assert (tmp_path / "whole" / stored.WEIGHTS).read_bytes() == (tmp_path / "stopped" / stored.WEIGHTS).read_bytes()
    assert "already holds a starter" in str(pretrain("whole").exception)


def test_excluded_sentences_stay_out_however_they_are_tokenised():
    kept = starter_sentences(tiny.corpus(), False, {letters("oslo is cold , says omar .")}, None, seed=0)
    assert {each.text for each in tiny.corpus()} - {each.text for each in kept} == {"Oslo is cold, says Omar."}


def test_a_partial_corpus_says_nothing_of_other_names():
    (sentence,) = starter_sentences([tiny.document("we met [Omar|PER] in Oslo")], True, (), None, seed=0)
    assert [sentence.text[start:end] for start, end in sentence.annotated_regions] == ["we", "met", "in"]


def test_most_of_a_lower_case_corpus_gets_capitals():
    sentences = starter_sentences([tiny.document("at the [bank of peru|ORG] today")] * 100, False, (), None, seed=0)
    texts = [each.text for each in sentences]
    assert set(texts) == {"at the bank of peru today", "At the Bank of Peru today"}
    assert texts.count("At the Bank of Peru today") > 50


def test_a_corpus_that_is_wholly_excluded_is_refused(encoder, corpus_file, tmp_path):
    with pytest.raises(InputError, match=r"tiny\.jsonl: no entities are left"):
        spansieve.pretrain(corpus_file, exclude=[corpus_file], out=tmp_path, encoder=encoder)
