"""One sitting: what the page can ask and do. Every method may be called from any thread."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from typing import Any

from spansieve.core.errors import ConflictError, InputError, quote
from spansieve.labelling.learner import Learner
from spansieve.labelling.passages import Passage, Span
from spansieve.labelling.store import (
    AS_GIVEN,
    AT_RANDOM,
    CHOSEN,
    LOOKED_UP,
    Answer,
    Store,
    checked_label,
    checked_spans,
)
from spansieve.labelling.suggestions import Suggester
from spansieve.labelling.vectors import FrozenEncoder
from spansieve.options.rules import Rules
from spansieve.text.duplicates import DuplicateIndex, signature

View = dict[str, Any]

_CHOSEN_FOR_A_RANDOM = 4
_REFIT_SECONDS = 0.15  # that the next passage waits; after that, the probe before it serves
_MOST_LISTED = 50


class Session:
    def __init__(
        self,
        store: Store,
        encoder: FrozenEncoder,
        passages: Iterator[Passage],
        rules: Rules | None = None,
        is_english: bool = True,
        takes_labels: bool = False,
    ) -> None:
        """With `takes_labels`, those of the input's entities are added as they come."""
        self._store, self._lock, self._takes_labels = store, threading.Condition(), takes_labels
        self._suggester = Suggester(store, rules, is_english)
        self._learner = Learner(store, self._lock, encoder, passages, self._gold_of, self._on_read)
        self._asked: dict[str, str] = {}  # why, for each passage that `next` has given
        self._current: Passage | None = None
        self._undone: list[tuple[Passage, Answer | None]] = []  # what each step replaced
        self._duplicates, self._indexed, self._exported = DuplicateIndex(), set[str](), 0

    def __enter__(self) -> "Session":
        self._learner.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._learner.close()

    def next(self) -> View | None:
        """Give the same passage until it is answered or skipped, so that a reload or a second tab changes nothing."""
        with self._lock:
            self._lock.wait_for(lambda: self._learner.is_current, _REFIT_SECONDS)
            while self._current is None or self._current.id in self._done():
                is_reading, self._current = self._learner.is_reading, self._choose()
                if self._current is None and (not is_reading or self._learner.problems):
                    return None
                if self._current is None:
                    self._lock.wait(_REFIT_SECONDS)
            return self._view(self._current)

    def passage(self, id: object) -> View:
        with self._lock:
            return self._view(self._find(id))

    def answer(self, id: object, entities: object, seen: object = None) -> None:
        """`seen` is the `version` of the view that was answered, if the caller wants to know of a conflict."""
        with self._lock:
            self._store.refresh()
            passage = self._find(id)
            spans, earlier = (
                checked_spans(entities, passage.text, self._store.labels),
                self._store.answers.get(passage.id),
            )
            if earlier and seen not in (None, _version(earlier)) and spans != earlier.spans:
                raise ConflictError("This passage was answered in another tab. Here is that answer.")
            self._store.put([Answer.of(passage, spans, self._asked.get(passage.id, LOOKED_UP), earlier)])
            if earlier or self._gold_of(passage):
                self._store.note(reviewed=self._store.reviewed | {passage.id})
            self._undone.append((passage, earlier))
            self._learner.changed()

    def skip(self, id: object) -> None:
        with self._lock:
            if (passage := self._find(id)).id not in self._done():
                self._store.note(skipped=self._store.skipped | {passage.id})
                self._undone.append((passage, None))

    def ask_skipped(self) -> None:
        with self._lock:
            self._store.note(skipped=frozenset())

    def undo(self) -> View | None:
        """Take the last answer or skip back, and give its passage with the spans that it had."""
        with self._lock:
            if not self._undone:
                return None
            passage, earlier = self._undone[-1]
            taken_back = self._store.answers.get(passage.id)
            if earlier is not None:
                self._store.put([earlier])
            elif taken_back is not None:
                self._store.remove(passage.id)
            self._store.note(skipped=self._store.skipped - {passage.id})
            self._undone.pop()
            self._learner.changed()
            self._current = self._current if earlier else passage
            return self._view(passage, None if earlier or not taken_back else taken_back.spans)

    def accept_export(self) -> None:
        """Take every passage that has the input's own gold, and no answer, as it is."""
        with self._lock:
            done = self._done()
            exported = (each for each in self._learner.pool.exported() if each.id not in done)
            self._store.put([Answer.of(each, gold, AS_GIVEN) for each in exported if (gold := self._gold_of(each))])
            self._exported = 0
            self._learner.changed()

    def name_label(self, name: object, old: object = None) -> None:
        with self._lock:
            if old is None:
                self._store.add_labels([checked_label(name)])
            else:
                self._store.rename(checked_label(old), checked_label(name))
                self._undone.clear()  # the answers that it holds have the old name
            self._learner.changed()

    def search(self, phrase: str) -> list[View]:
        """Find a label's likeliest unanswered examples by its name, and any passage by its words."""
        learner, found = self._learner, list[tuple[Passage, int, int]]()
        probe = learner.probe
        for label in (each for each in probe.labels if each.casefold() == phrase.strip().casefold()):
            candidates, scored = list(learner.queue.best(self._done())), []
            for first in range(0, len(candidates), 128):
                some = candidates[first : first + 128]
                for each, reading in zip(some, probe.read(some, only=label), strict=True):
                    scored += [(-guess.score, each.passage.id, each.passage, guess) for guess in reading.guesses[:1]]
            found += [(passage, guess.start, guess.end) for _, _, passage, guess in sorted(scored)[: _MOST_LISTED // 2]]
        for passage in learner.pool.search(phrase, _MOST_LISTED) if phrase.strip() else ():
            place = re.search(re.escape(phrase), passage.text, re.IGNORECASE)
            found.append((passage, *(place.span() if place else (0, 0))))
        distinct: dict[str, View] = {}
        for passage, start, end in found:
            distinct.setdefault(passage.id, self._listed(passage, start, end))
        return list(distinct.values())[:_MOST_LISTED]

    def answers(self, before: str | None = None) -> list[View]:
        """Give the latest answers first, or those before the one with this id."""
        earlier = takewhile(lambda pair: pair[0] != before, self._store.answers.items())
        latest = [answer for _, answer in earlier][: -_MOST_LISTED - 1 : -1]
        return [self._listed(each.passage, 0, 0) | {"entities": each.record["entities"]} for each in latest]

    def state(self) -> View:
        with self._lock:
            store, learner, progress = self._store, self._learner, self._learner.progress
            counts = Counter(span.label for each in store.answers.values() for span in each.spans)
            return {
                "labels": [{"name": x, "count": counts[x], "f1": progress.f1_of_labels.get(x)} for x in store.labels],
                "answered": len(store.answers),
                "skipped": len(store.skipped),
                "passages": learner.pool.size,
                "is_reading": learner.is_reading,
                "has_export": bool(self._exported),
                "curve": progress.curve,
                "advice": progress.advice,
                "doubts": [each for each in progress.doubts if each["id"] not in store.reviewed],
                "problems": learner.problems,
            }

    def _done(self) -> set[str]:
        return self._store.answers.keys() | self._store.skipped

    def _choose(self) -> Passage | None:
        answers, queue, done = self._store.answers, self._learner.queue, self._done()
        for id in answers.keys() - self._indexed:
            self._duplicates.add(signature(answers[id].passage.text))
            self._indexed.add(id)
        counts = Counter(each.record["asked"] for each in answers.values())
        passage, asked = None, CHOSEN
        if counts[CHOSEN] < _CHOSEN_FOR_A_RANDOM * counts[AT_RANDOM] + _CHOSEN_FOR_A_RANDOM // 2:
            doubted = (
                queue.candidates.get(each["id"]) for each in self._learner.progress.doubts if each["id"] not in done
            )
            best = (each.passage for each in chain(filter(None, doubted), queue.best(done)))
            passage = next((each for each in best if not self._duplicates.near(signature(each.text))), None)
        if passage is None:
            passage, asked = queue.at_random(done), AT_RANDOM
        if passage is not None:
            self._asked[passage.id] = asked
        return passage

    def _find(self, id: object) -> Passage:
        if isinstance(id, str) and id.isalnum():
            if passage := self._learner.pool.find(id):
                return passage
            if answer := self._store.answers.get(id):
                return answer.passage
        raise InputError(f"There is no passage with the id {quote(id)}. Give one from /api/next.")

    def _view(self, passage: Passage, spans: Sequence[Span] | None = None) -> View:
        encoded, answer = self._learner.encoded(passage), self._store.answers.get(passage.id)
        if spans is None:
            spans = answer.spans if answer else self._suggester.suggest(passage, self._learner.probe.read([encoded])[0])
        before, after = self._learner.pool.neighbours(passage)
        return {
            "id": passage.id,
            "text": passage.text,
            "entities": [span._asdict() for span in spans],
            "words": list(encoded.layout.words),
            "before": before,
            "after": after,
            "document": passage.document,
            "asked": self._asked.get(passage.id, LOOKED_UP),
            "version": _version(answer),
        }

    def _listed(self, passage: Passage, start: int, end: int) -> View:
        is_answered = passage.id in self._store.answers
        return {"id": passage.id, "text": passage.text, "start": start, "end": end, "is_answered": is_answered}

    def _gold_of(self, passage: Passage) -> Sequence[Span]:
        """Give the input's entities, unless a model made them."""
        return self._suggester.given(passage) if passage.given and passage.given[0].score is None else ()

    def _on_read(self, passages: Sequence[Passage]) -> None:
        with self._lock:
            store = self._store
            labels = {store.renamed.get(span.label, span.label) for each in passages for span in each.given}
            if self._takes_labels and not labels <= set(store.labels):
                store.add_labels(sorted(labels))
                self._learner.changed()
            self._exported += sum(bool(self._gold_of(each)) and each.id not in store.answers for each in passages)


def _version(answer: Answer | None) -> str:
    return "" if answer is None else Passage(answer.line).id
