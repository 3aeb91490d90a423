import pytest
import torch

from tests.devices.simulated import simulated_device


@pytest.fixture
def device():
    """The GPU, or else a simulated device."""
    if torch.cuda.is_available():
        yield "cuda"
    else:
        with simulated_device() as name:
            yield name
