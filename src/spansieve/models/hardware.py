"""The device and arithmetic that a network runs with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from spansieve.core.environment import usable_cores
from spansieve.core.errors import InputError, SpansieveError, quote
from spansieve.options.prediction import HardwareOptions
from spansieve.text.batches import Batching

_PIECES_A_GIGABYTE, _MOST_PIECES = 512, 16_384


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: torch.dtype  # of the encoder alone; the heads always work in float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32)

    @property
    def batch_pieces(self) -> int:
        """A CPU gains nothing from more than the least. A GPU does, as far as its memory allows."""
        if self.device.type != "cuda":
            return Batching.pieces
        gigabytes = torch.cuda.get_device_properties(self.device).total_memory >> 30
        return min(max(_PIECES_A_GIGABYTE * gigabytes, Batching.pieces), _MOST_PIECES)

    @contextmanager
    def out_of_memory(self, advice: str) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError as error:
            raise SpansieveError(f"{self.device} has run out of memory. {advice}") from error


def choose_hardware(options: HardwareOptions) -> Hardware:
    if options.threads is not None:
        torch.set_num_threads(options.threads)
    elif "OMP_NUM_THREADS" not in os.environ and (cores := usable_cores()) < torch.get_num_threads():
        torch.set_num_threads(cores)  # torch counts the machine's cores, whatever the quota
    name = options.device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise InputError(f"torch cannot use the device {quote(name)} here: {cause}. Try --device cpu.") from error
    precision = options.precision or "float32"
    if options.precision is None and device.type == "cuda":
        precision = "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return Hardware(device, getattr(torch, precision))
