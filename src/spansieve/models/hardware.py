"""The device and arithmetic that a network runs with."""

import os
from dataclasses import dataclass

import torch

from spansieve.core.cores import usable_cores
from spansieve.core.errors import InputError, quote
from spansieve.options.prediction import HardwareOptions


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: torch.dtype  # of the encoder alone; the heads always work in float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32)


def choose_hardware(options: HardwareOptions) -> Hardware:
    if options.threads is not None:
        torch.set_num_threads(options.threads)
    elif "OMP_NUM_THREADS" not in os.environ and (cores := usable_cores()) < torch.get_num_threads():
        torch.set_num_threads(cores)  # torch counts the machine's cores, whatever the quota
    try:
        device = torch.device(options.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"--device is {quote(options.device)}, which torch cannot use here. Try cpu.") from error
    precision = options.precision or "float32"
    if options.precision is None and device.type == "cuda":
        precision = "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return Hardware(device, getattr(torch, precision))
