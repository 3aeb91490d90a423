"""What a run shows on standard error: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from spansieve.core.escaping import for_terminal
from spansieve.options.training import FAST_ENCODER

_FAST_ENCODER_COST = 6 * 384**2
_SETTLING_UPDATES = 2  # the first ones also compile kernels and allocate memory
_ESTIMATE_AFTER_SECONDS, _ESTIMATE_AFTER_UPDATES = 15, 30


class Progress:
    line_seconds = 60.0  # between the lines that stand in for the bar

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        console = Console(stderr=True)
        columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        self._bar = Bar(*columns, console=console, transient=True, disable=quiet or not console.is_terminal)
        self._task = self._bar.add_task("Training")
        self._total = self._encoder_cost = self._seen = 0
        self._timed_from: float | None = None
        self._began = self._last_line = time.monotonic()

    def elapsed(self) -> str:
        return duration(time.monotonic() - self._began)

    def say(self, message: str) -> None:
        if not self._quiet:
            print(for_terminal(message), file=sys.stderr, flush=True)
        self._last_line = time.monotonic()

    def say_now_and_then(self, message: str) -> None:
        if time.monotonic() - self._last_line > self.line_seconds:
            self.say(message)

    @contextmanager
    def running(self, done: int, total: int, encoder_cost: int) -> Iterator[None]:
        self._total, self._encoder_cost = total, encoder_cost
        self._bar.update(self._task, completed=done, total=total)
        with self._bar:
            yield

    def updated(self, done: int, epoch: int, loss: float) -> None:
        now, status = time.monotonic(), f"Epoch {epoch}, loss {loss:.3g}"
        self._bar.update(self._task, completed=done, description=status)
        self._seen += 1
        timed = self._seen - _SETTLING_UPDATES
        if timed == 0:
            self._timed_from = now
        elif self._timed_from is not None and (
            now - self._timed_from > _ESTIMATE_AFTER_SECONDS or timed >= min(_ESTIMATE_AFTER_UPDATES, self._total // 4)
        ):
            self.say(estimate((now - self._timed_from) / timed * (self._total - done + self._seen), self._encoder_cost))
            self._timed_from = None
        if self._bar.disable:
            self.say_now_and_then(f"{status}, update {done:,} of {self._total:,}")


def estimate(seconds: float, encoder_cost: int) -> str:
    """Say how long the run will take. `encoder_cost` is the encoder's depth times the square of its width."""
    message = f"Estimated total: about {duration(seconds)}, plus a dev evaluation each epoch."
    if seconds > 3600 and (ratio := encoder_cost / _FAST_ENCODER_COST) >= 2:
        message += (
            f" For a faster run, --encoder {FAST_ENCODER} (English) needs about 1/{ratio:.0f} of the arithmetic, "
            "and --freeze-encoder reads each sentence only once."
        )
    return message


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
