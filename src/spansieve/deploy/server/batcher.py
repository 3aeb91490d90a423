"""The queue of requests, and the threads that run the model on them."""

import logging
import threading
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

logger = logging.getLogger(__name__)

_ROUND_CHARACTERS = 50_000  # more would make the first in line wait long for the last


@dataclass
class Job:
    texts: Sequence[str]
    options: Hashable  # only jobs with equal options share a round
    result: "Future[list[Any]]" = field(default_factory=Future)

    @property
    def characters(self) -> int:
        return sum(map(len, self.texts))


class Batcher:
    """Answers requests in rounds. A thread that comes free starts one at once, so a lone request is never held back.

    A round is at most one thread's share of the unanswered text. If it took all that waits, the other threads
    would be left with batches too small to be efficient.
    """

    def __init__(self, answer: Callable[[list[str], Any], list[Any]], threads: int, shares_rounds: bool) -> None:
        self._answer = answer
        self._round_characters = _ROUND_CHARACTERS if shares_rounds else 0
        self._waiting: deque[Job] = deque()
        self._unanswered_characters = 0
        self._changed = threading.Condition()
        self._is_closed = False
        self._threads = [threading.Thread(target=self._work, name="model", daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def put(self, job: Job) -> "Future[list[Any]]":
        with self._changed:
            self._waiting.append(job)
            self._unanswered_characters += job.characters
            self._changed.notify()
        return job.result

    def close(self) -> None:
        """Stop the threads, once every job is answered."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while jobs := self._next_round():
            self._run([job for job in jobs if job.result.set_running_or_notify_cancel()])
            with self._changed:
                self._unanswered_characters -= sum(job.characters for job in jobs)

    def _next_round(self) -> list[Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            jobs: list[Job] = []
            size, limit = 0, min(self._round_characters, self._unanswered_characters / len(self._threads))
            for job in list(self._waiting):
                if not jobs or (job.options == jobs[0].options and size < limit):
                    jobs.append(job)
                    size += job.characters
            taken = set(map(id, jobs))
            self._waiting = deque(job for job in self._waiting if id(job) not in taken)
            return jobs

    def _run(self, jobs: list[Job]) -> None:
        try:
            answers = iter(self._answer([text for job in jobs for text in job.texts], jobs[0].options) if jobs else ())
        except Exception as error:
            if len(jobs) > 1:  # one request must not fail its neighbours
                for job in jobs:
                    self._run([job])
                return
            # Without the error's message, which may quote the text.
            logger.error(
                f"A request failed with {type(error).__name__}:\n{''.join(traceback.format_tb(error.__traceback__))}"
            )
            jobs[0].result.set_exception(error)
            return
        for job in jobs:
            job.result.set_result([next(answers) for _ in job.texts])
