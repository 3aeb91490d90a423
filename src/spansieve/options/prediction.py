"""Options for running a model. None of them is saved with it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypedDict

from spansieve.core.errors import InputError, quote, suggest
from spansieve.options.base import Options, option
from spansieve.options.models import DECODERS


@dataclass(frozen=True, kw_only=True)
class HardwareOptions(Options):
    device: str | None = option(None, "cpu, cuda, cuda:1 or mps. Default: cuda if there is one, else cpu.")
    threads: int | None = option(None, "CPU threads for the network. Default: one a core.", at_least=1)
    precision: str | None = option(
        None,
        "Arithmetic of the encoder. Default: half precision on cuda, else float32.",
        choices=("float32", "bfloat16", "float16"),
    )


class HardwareKeywords(TypedDict, total=False):
    device: str | None
    threads: int | None
    precision: str | None


def usable_cores() -> int:
    """Count the cores that this process may use: fewer than the machine has under `taskset` or in a container."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Options):
    threshold: float | None = option(
        None, "Give the entities that score at least this. A low value brings in more.", at_least=0, at_most=1
    )
    labels: tuple[str, ...] | None = option(None, "Give only entities with these labels, separated by commas.")
    decoder: str | None = option(None, "How a local model settles overlaps. Default: as trained.", choices=DECODERS)
    nested: bool | None = option(None, "Let entities lie inside one another. Default: as trained.")
    context: int | None = option(
        None,
        "Pieces of the neighbouring sentences that the encoder sees on each side. Default: as trained.",
        at_least=0,
    )
    consistent: bool | None = option(
        None, "Let a name's other mentions in its document vote on its label. Default: if that helped on dev."
    )
    look_ahead: int = option(
        1024, "The most documents read ahead to form batches. With 1, each is answered as it arrives.", at_least=1
    )

    def check_labels(self, known: Sequence[str]) -> None:
        for label in self.labels or ():
            if label not in known:
                raise InputError(f"The model has no label {quote(label)}. {suggest(label, known)}")


class PredictKeywords(TypedDict, total=False):
    threshold: float | None
    labels: Collection[str] | None
    decoder: str | None
    nested: bool | None
    context: int | None
    consistent: bool | None
    look_ahead: int
