"""Two real processes under torchrun."""

import json
import sys

import numpy as np
import pytest

from spansieve.storage import model_folder
from spansieve.training.optimiser import Optimiser
from tests.support import loopback_only, run

# Ten sentences in batches of three leave a last batch of one, so one process has no share of it.
OPTIONS = {"epochs": 3, "batch_size": 3, "dropout": 0}


def torchrun(*arguments):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*loopback_only(), *launch, "-m", "spansieve"]
    return run(*arguments, command=command, env={"GLOO_SOCKET_IFNAME": "lo"})


def test_two_processes_resume_a_run_and_reach_the_weights_of_one(train, corpus_file, tmp_path, monkeypatch):
    one, two, update = tmp_path / "one", tmp_path / "two", Optimiser.update
    train(corpus_file, out=one, **OPTIONS)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(Optimiser, "update", lambda self, number, batch: update(self, number, batch) / (number < 2))
        train(corpus_file, out=two, checkpoint_minutes=0, **OPTIONS)
    result = torchrun("train", corpus_file, "--dev", corpus_file, "--out", two, "--resume")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Resuming after update 2.") == 1 and "2 processes" in result.stderr

    expected, found = model_folder.read_model(one).weights, model_folder.read_model(two).weights
    # Attention ignores the keys' bias, so its gradient is pure rounding, which AdamW scales up.
    for name in (name for name in expected if not name.endswith("key.bias")):
        np.testing.assert_allclose(found[name], expected[name], atol=1e-4, err_msg=name)
    losses = [
        [json.loads(line)["loss"] for line in (out / "metrics.jsonl").read_text().splitlines()] for out in (one, two)
    ]
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)
