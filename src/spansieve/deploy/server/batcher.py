"""The queue of requests, and the threads that run the model on them."""

import asyncio
import logging
import threading
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from spansieve.deploy.server.turns import Abandoned, Turns

logger = logging.getLogger(__name__)

_ROUND_CHARACTERS = 10_000  # more would make the first in line wait long for the last


@dataclass(slots=True)
class _Job:
    texts: Sequence[str]
    characters: int
    options: Hashable  # only jobs with equal options share a round
    result: asyncio.Future[list[Any]]


_Outcome = tuple[_Job, list[Any] | Exception]


class Batcher:
    """Answers requests in rounds. A thread that comes free starts one at once, so a lone request is never held back.

    A round is at most one thread's share of the unanswered text. If it took all that waits, the other threads
    would be left with batches too small to be efficient.
    """

    def __init__(
        self,
        answer: Callable[[list[str], Any], list[Any]],
        threads: int,
        shares_rounds: bool,
        turns: Turns,
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._answer, self._turns, self._loop = answer, turns, loop
        self._round_characters = _ROUND_CHARACTERS if shares_rounds else 0
        self._waiting: deque[_Job] = deque()
        self._unanswered_characters = 0
        self._changed = threading.Condition()
        self._is_closed = False
        self._threads = [threading.Thread(target=self._work, name="model", daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def put(self, texts: Sequence[str], options: Hashable) -> asyncio.Future[list[Any]]:
        job = _Job(texts, sum(map(len, texts)), options, self._loop.create_future())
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
            outcomes = self._run(jobs)
            with self._changed:
                self._unanswered_characters -= sum(job.characters for job in jobs)
            # Once a round: each waking of the loop is a system call, in which this thread gives up the interpreter.
            self._loop.call_soon_threadsafe(_settle, outcomes)

    def _next_round(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            jobs: list[_Job] = []
            size, limit = 0, min(self._round_characters, self._unanswered_characters / len(self._threads))
            for job in list(self._waiting):
                if not jobs or (job.options == jobs[0].options and size < limit):
                    jobs.append(job)
                    size += job.characters
            taken = set(map(id, jobs))
            self._waiting = deque(job for job in self._waiting if id(job) not in taken)
            return jobs

    def _run(self, jobs: list[_Job]) -> list[_Outcome]:
        if not (jobs := [job for job in jobs if not job.result.cancelled()]):
            return []
        try:
            with self._turns.taken(lambda: not all(job.result.cancelled() for job in jobs)):
                answers = iter(self._answer([text for job in jobs for text in job.texts], jobs[0].options))
        except Abandoned:
            return []
        except Exception as error:
            if len(jobs) > 1:  # one request must not fail its neighbours
                return [outcome for job in jobs for outcome in self._run([job])]
            # Without the error's message, which may quote the text.
            logger.error(
                f"A request failed with {type(error).__name__}:\n{''.join(traceback.format_tb(error.__traceback__))}"
            )
            return [(jobs[0], error)]
        return [(job, [next(answers) for _ in job.texts]) for job in jobs]


def _settle(outcomes: list[_Outcome]) -> None:
    for job, outcome in outcomes:
        if job.result.cancelled():
            continue
        if isinstance(outcome, Exception):
            job.result.set_exception(outcome)
        else:
            job.result.set_result(outcome)
