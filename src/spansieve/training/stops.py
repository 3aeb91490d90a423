"""Ctrl-C and SIGTERM, put off until the update in hand is finished and saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class Stop:
    def __init__(self) -> None:
        self._signal: int | None = None

    @property
    def is_noted(self) -> bool:
        return self._signal is not None

    def note(self, number: int, _: object) -> None:
        """A second Ctrl-C stops at once. SIGTERM never does: a scheduler and torchrun may each send one."""
        if self.is_noted and number == signal.SIGINT:
            raise KeyboardInterrupt
        self._signal = number

    def error(self) -> BaseException:
        return SystemExit(1) if self._signal == signal.SIGTERM else KeyboardInterrupt()


@contextmanager
def noting_stops() -> Iterator[Stop]:
    """Note both signals during the block. A program that handles SIGTERM itself keeps its handler."""
    stop = Stop()
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            is_free = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
            for number in (signal.SIGINT, signal.SIGTERM) if is_free else (signal.SIGINT,):
                handlers.callback(signal.signal, number, signal.signal(number, stop.note))
        yield stop
