"""The work behind the page, in two threads: one refits the probe after each answer, and the other does the chores."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice

from spansieve.core.errors import SpansieveError
from spansieve.labelling.passages import Passage, Pool, Span
from spansieve.labelling.probe import Example, Probe
from spansieve.labelling.progress import FEWEST_ANSWERS, Progress, measuring
from spansieve.labelling.queue import Queue
from spansieve.labelling.store import AS_GIVEN, AT_RANDOM, Answer, Store
from spansieve.labelling.vectors import Encoded, FrozenEncoder
from spansieve.training.probe import MOST_WORDS

logger = logging.getLogger(__name__)

_READ_AT_ONCE, _READING_SECONDS = 500, 0.4  # between two rounds of the other chores
_CHARACTERS_A_WORD = 5
_MOST_GIVEN = 300  # passages of an export that it learns from, beside the answers
_IDLE_SECONDS = 1.0  # without an answer, after which even one new answer is worth a new curve


class Learner:
    def __init__(
        self,
        store: Store,
        lock: threading.Condition,
        encoder: FrozenEncoder,
        passages: Iterator[Passage],
        gold_of: Callable[[Passage], Sequence[Span]],
        on_read: Callable[[Sequence[Passage]], None],
    ) -> None:
        """`lock` guards the store, and is notified of every change here."""
        self._store, self._lock, self._encoder, self._gold_of, self._on_read = store, lock, encoder, gold_of, on_read
        self.pool, self._unread, self.is_reading = Pool(), passages, True
        self.queue = Queue(self.pool, encoder, seed=len(store.answers))
        self.probe = self._from_names = Probe.from_names(store.labels, encoder)
        self.progress, self.problems = Progress(), list[str]()
        self._encoded: dict[str, Encoded] = {}  # of the examples
        self._examples: list[Example] = []
        self._known: frozenset[str] = frozenset()
        self._changes, self._learnt, self._changed_at = 1, 0, time.monotonic()
        self._measured: list[Example] = []
        self._measuring: Iterator[Progress | None] = iter(())
        self._is_open = True
        self._tended: Probe = self.probe  # the probe that the chores last began with
        self._threads = [
            threading.Thread(target=self._loop, args=[self._refit, lambda: not self.is_current], daemon=True),
            threading.Thread(
                target=self._loop, args=[self._chores, lambda: self._tended is not self.probe], daemon=True
            ),
        ]

    def start(self) -> None:
        self._read()
        self.queue.encode_more()
        self.queue.score_more(self.probe, self._known)
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            self._lock.notify_all()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()
        self.pool.close()

    @property
    def is_current(self) -> bool:
        return self._learnt == self._changes

    def changed(self) -> None:
        with self._lock:
            self._changes, self._changed_at = self._changes + 1, time.monotonic()
            self.queue.make_room()
            self._lock.notify_all()

    def encoded(self, passage: Passage) -> Encoded:
        return (
            self._encoded.get(passage.id) or self.queue.candidates.get(passage.id) or self._encoder.encode([passage])[0]
        )

    def _loop(self, step: Callable[[], bool], is_wanted: Callable[[], bool]) -> None:
        while self._is_open:
            try:
                is_busy = step()
            except Exception as error:  # the answers are still stored, so the page says what failed and goes on
                self.problems.append(f"The model has stopped learning: {error!r}. Start the command again.")
                logger.exception("The model has stopped learning.")
                return
            with self._lock:
                if is_busy:
                    self._lock.notify_all()
                else:
                    self._lock.wait_for(lambda: is_wanted() or not self._is_open, _IDLE_SECONDS / 2)

    def _refit(self) -> bool:
        with self._lock:
            changes, labels, answers = self._changes, self._store.labels, dict(self._store.answers)
            done = answers.keys() | self._store.skipped
        if changes == self._learnt:
            return False
        probe = self.probe
        if labels != probe.labels:
            probe = self._from_names = Probe.from_names(labels, self._encoder)
        examples = self._examples_of(answers, labels)
        self._encoded = {each.encoded.passage.id: each.encoded for each in examples}
        known = frozenset(e.encoded.passage.text[a:b].casefold() for e in examples for a, b, *_ in e.spans)
        probe = probe.fitted(examples, is_warm=0 <= len(examples) - len(self._examples) <= 4 and probe is self.probe)
        self.queue.score_leaders(probe, done, known)
        self.probe, self._examples, self._known, self._learnt = probe, examples, known, changes
        return True

    def _examples_of(self, answers: dict[str, Answer], labels: Sequence[str]) -> list[Example]:
        """Give some of an export's own passages, and then the answers: as many of the latest as a probe takes."""
        exported = (each for id, each in self.queue.candidates.copy().items() if id not in answers)
        given = islice(((e.passage, gold) for e in exported if (gold := self._gold_of(e.passage))), _MOST_GIVEN)
        every = [*(Answer.of(passage, gold, AS_GIVEN) for passage, gold in given), *answers.values()][::-1]
        totals = accumulate(len(each.passage.text) for each in every)
        latest = [each for each, total in zip(every, totals, strict=True) if total <= MOST_WORDS * _CHARACTERS_A_WORD]
        examples = []
        for each in reversed(latest):
            looked_for = each.record.get("annotated_labels", labels)
            is_random = each.record["asked"] in (AT_RANDOM, AS_GIVEN)
            examples.append(
                Example(
                    self.encoded(each.passage),
                    each.spans,
                    None if set(labels) <= set(looked_for) else looked_for,
                    is_random,
                )
            )
        return examples

    def _chores(self) -> bool:
        """Do a little of each. Reading is all Python, so it waits while a refit needs the interpreter."""
        self._tended = self.probe
        had, is_busy, until = len(self.queue.candidates), False, time.monotonic() + _READING_SECONDS
        while self.is_current and time.monotonic() < until and self._read():
            is_busy = True
        is_busy |= self.queue.encode_more()
        new = list(self.queue.candidates.values())[had:]
        if had < _MOST_GIVEN and any(self._gold_of(each.passage) for each in new):
            self.changed()
        is_busy |= self.queue.score_more(self.probe, self._known)
        return self._measure() or is_busy

    def _read(self) -> bool:
        if not self.is_reading:
            return False
        passages: list[Passage] = []
        try:
            passages.extend(islice(self._unread, _READ_AT_ONCE))
        except (SpansieveError, OSError) as error:
            if not self.pool.size:
                raise
            self.problems.append(f"The rest of the input is left out. {error}")
            logger.warning(self.problems[-1])
        self._on_read(passages)
        self.pool.add(passages)
        self.is_reading = len(passages) == _READ_AT_ONCE
        return True

    def _measure(self) -> bool:
        for result in self._measuring:
            self.progress = result or self.progress
            return True
        examples, is_idle = self._examples, time.monotonic() - self._changed_at > _IDLE_SECONDS
        if examples is self._measured or not (is_idle or len(examples) > 1.2 * len(self._measured)):
            return False
        self._measured = examples
        self._measuring = (
            measuring(examples, self._from_names) if len(examples) >= FEWEST_ANSWERS else iter([Progress()])
        )
        return True
