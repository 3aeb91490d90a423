from types import SimpleNamespace

import pytest
import torch

from spansieve import SpansieveError
from spansieve.models.hardware import Hardware
from spansieve.models.network import Network


@pytest.mark.parametrize(("gigabytes", "pieces"), [(2, 2048), (16, 8192), (80, 16_384)])
def test_batches_follow_a_gpus_memory(monkeypatch, gigabytes, pieces):
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=gigabytes << 30))
    assert Hardware(torch.device("cuda"), torch.float16).batch_pieces == pieces


def test_running_out_of_memory_gives_advice(model, train, monkeypatch):
    def forward(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Network, "forward", forward)
    with pytest.raises(SpansieveError, match="--device cpu"):
        model.predict("Oslo")
    with pytest.raises(SpansieveError, match="--batch-size"):
        train(model="crf")
