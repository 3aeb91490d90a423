"""Timing, memory, and the lines of the report."""

import ctypes
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

BATCH, WORDS, WIDTHS = 32, 40, 8
ROUNDS, ROUND_SECONDS = 5, 0.1


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    against: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        return f"| {self.work} | {self.ours} | {self.against} | {self.ratio} |"


def with_gradients(function: Callable[..., Tensor], *inputs: Tensor) -> Callable[[], tuple[Tensor, ...]]:
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]

    def run() -> tuple[Tensor, ...]:
        result = function(*leaves)
        return result, *torch.autograd.grad(result.sum(), leaves)

    return run


def milliseconds(*functions: Callable[[], object]) -> list[float]:
    """Each function's mean CPU time in its best round. They take turns, so that noise reaches all alike."""
    best = [math.inf] * len(functions)
    for function in functions:
        function()
    for _ in range(ROUNDS):
        for index, function in enumerate(functions):
            calls, began = 0, time.process_time()
            while (spent := time.process_time() - began) < ROUND_SECONDS:
                function()
                calls += 1
            best[index] = min(best[index], 1000 * spent / calls)
    return best


def show(time_ms: float) -> str:
    return f"{time_ms:,.0f} ms" if time_ms >= 100 else f"{time_ms:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.1f}×"


def faster(work: str, ours: float, peer: str, theirs: float) -> Line:
    return Line(work, show(ours), f"{peer}: {show(theirs)}", f"{times(theirs / ours)} as fast")


def slower(work: str, ours: float, base: str, base_time: float) -> Line:
    return Line(work, show(ours), f"{base}: {show(base_time)}", f"{times(ours / base_time)} the time")


def extra_bytes(function: Callable[[], object]) -> int:
    """How far resident memory rises, whichever library allocates it. Needs Linux and glibc."""

    def status(key: str) -> int:
        return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL("libc.so.6").malloc_trim(0)  # or freed pages would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmRSS")
    function()
    return status("VmHWM") - before
