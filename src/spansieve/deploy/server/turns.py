"""Sharing one model fairly: a long request gives way after each batch of windows."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from spansieve.inference.decoders.base import Floats, NamedScores
from spansieve.inference.scoring import Backend
from spansieve.text.batches import Batch


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


class Turns:
    """Lets some threads work at once, first come first served. A plain semaphore would let one keep its place."""

    def __init__(self, places: int) -> None:
        self._free, self._waiting = places, deque[threading.Event]()
        self._lock, self._own = threading.Lock(), threading.local()

    @contextmanager
    def taken(self, is_wanted: Callable[[], bool]) -> Iterator[None]:
        self._own.is_wanted, self._own.has_worked = is_wanted, False
        self._wait()
        try:
            yield
        finally:
            self._own.is_wanted = None
            self._leave()

    def before_batch(self) -> None:
        """After a first batch, go to the back of the line. Stop if the work is no longer wanted."""
        if (is_wanted := getattr(self._own, "is_wanted", None)) is None:
            return
        if self._own.has_worked:
            self._leave()
            self._wait()
        self._own.has_worked = True
        if not is_wanted():
            raise Abandoned

    def _wait(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._waiting.append(mine := threading.Event())
        mine.wait()

    def _leave(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1


class TakingTurns:
    """A back end that gives way between batches, which have at most `pieces`."""

    def __init__(self, backend: Backend, turns: Turns, pieces: int) -> None:
        self._backend, self._turns = backend, turns
        self.batching, self.depends_on_batch = replace(backend.batching, pieces=pieces), backend.depends_on_batch

    def scores(self, batch: Batch, candidates_only: bool = False) -> NamedScores:
        self._turns.before_batch()
        return self._backend.scores(batch, candidates_only)

    def transitions(self) -> Floats:
        return self._backend.transitions()
