"""What only a real GPU can show."""

import signal

import numpy as np
import pytest
import torch

import spansieve
from spansieve import SpansieveError
from spansieve.storage.model_folder import read_model
from spansieve.training.optimiser import Optimiser
from tests import tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
@pytest.mark.parametrize("options", [{}, {"model": "crf"}, {"encoder": "cnn"}], ids=str)
def test_half_precision_learns_the_corpus(train, tmp_path, precision, options):
    there = train(device="cuda", precision=precision, **tiny.OVERFIT | options)
    assert there.evaluate(tiny.corpus()).f1 == 1
    assert spansieve.load(tmp_path / "model", device="cpu").evaluate(tiny.corpus()).f1 == 1


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_a_stopped_run_resumes_to_the_same_weights(train, tmp_path, monkeypatch, precision):
    options, update = {"device": "cuda", "precision": precision, "epochs": 6, "batch_size": 2}, Optimiser.update

    def stopping(self, number, examples):
        if number == 17:
            signal.raise_signal(signal.SIGINT)
        return update(self, number, examples)

    train(out=tmp_path / "whole", **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Optimiser, "update", stopping)
        train(**options)
    train(resume=True, **options)
    whole, resumed = (read_model(tmp_path / name).weights for name in ("whole", "model"))
    for name in whole:  # a GPU adds gradients in no fixed order
        np.testing.assert_allclose(resumed[name], whole[name], atol=1e-3, err_msg=name)


def test_running_out_of_memory_gives_advice(train):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2**28 / torch.cuda.get_device_properties(0).total_memory)
    try:
        with pytest.raises(SpansieveError, match=r"run out of memory.*--batch-size"):
            train(tiny.corpus() * 200, dev=tiny.corpus(), batch_size=2000, hidden_size=4096, device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
