"""The processes that train one model together under torchrun. A team of one does nothing."""

import atexit
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from spansieve.core.errors import SpansieveError
from spansieve.options.prediction import RunOptions
from spansieve.training.start import process_count

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    """Every process holds the same weights and state at all times, and only the first one writes."""

    rank: int = 0
    size: int = 1
    on_cpus: bool = False

    @classmethod
    def join(cls, options: RunOptions) -> Self:
        if process_count() == 1:
            return cls()
        # Unless told to use CPUs, accelerate would make each process a main one, unaware of the others.
        on_cpus = options.device == "cpu" or not torch.cuda.is_available()
        state = PartialState(cpu=on_cpus)
        if state.num_processes != process_count():
            raise SpansieveError(f"Only {state.num_processes} of {process_count()} processes joined. Use torchrun.")
        atexit.register(state.destroy_process_group)
        return cls(state.process_index, state.num_processes, on_cpus)

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def joined(self, share: Sequence[T]) -> list[T]:
        """Everyone's share, back in the order that `share` took them from."""
        shares = self.gather(share)
        return [shares[index % self.size][index // self.size] for index in range(sum(map(len, shares)))]

    def gather(self, value: T) -> list[T]:
        """Everyone's value. It also waits until all have come this far."""
        values: list[Any] = [value] if self.size == 1 else gather_object([value])
        return values

    def sum_gradients(self, parameters: Iterable[torch.Tensor]) -> None:
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
            for work in [torch.distributed.all_reduce(gradient, async_op=True) for gradient in gradients]:
                work.wait()
