"""Which passage to ask next: of those whose vectors are held, the one that the probe has most to learn from."""

import random
from collections.abc import Container, Iterator, Sequence, Set
from itertools import islice

from spansieve.labelling.passages import Passage, Pool
from spansieve.labelling.probe import Probe, Reading
from spansieve.labelling.vectors import Encoded, FrozenEncoder

MOST_BYTES = 256 << 20  # of the candidates' vectors
_ENCODED_AT_ONCE, _SCORED_AT_ONCE, _LEADERS = 16, 128, 48
_REPLACED_AN_ANSWER = 32  # once the memory is full, so that a large pool comes by in time
_TRIES = 30
_WORDS_A_PASSAGE = 4  # what opening one costs a person
_KNOWN = 0.3  # how much a doubt counts if an answer has that very phrase


class Queue:
    """One thread fills it. Others may read and score meanwhile, and so take copies of its tables."""

    def __init__(self, pool: Pool, encoder: FrozenEncoder, seed: int) -> None:
        self._pool, self._encoder, self._random = pool, encoder, random.Random(seed)
        self.candidates: dict[str, Encoded] = {}
        self._worths: dict[str, float] = {}
        self._scored_by: dict[str, Probe] = {}
        self._drawn = bytearray()  # for each passage of the pool
        self._bytes = self._credit = 0

    def at_random(self, done: Container[str]) -> Passage | None:
        numbers = (self._random.randint(1, self._pool.size) for _ in range(_TRIES * bool(self._pool.size)))
        return next(
            (each for each in map(self._pool.at, numbers) if each.id not in done), None
        ) or self._pool.other_than(done)

    def best(self, done: Container[str]) -> Iterator[Encoded]:
        worths, candidates = self._worths.copy(), self.candidates.copy()
        ranked = sorted(worths.keys() & candidates.keys(), key=lambda id: (-worths[id], id))
        return (candidates[id] for id in ranked if id not in done)

    def make_room(self) -> None:
        self._credit = _REPLACED_AN_ANSWER

    def encode_more(self) -> bool:
        """Take in some passages that have not had their turn, and say whether there were any."""
        if self._bytes >= MOST_BYTES and not self._credit:
            return False
        self._drawn += bytes(self._pool.size - len(self._drawn))
        numbers = []
        for _ in range(_ENCODED_AT_ONCE if self._drawn else 0):
            start = self._random.randrange(len(self._drawn))
            if (index := self._drawn.find(0, start)) >= 0 or (index := self._drawn.find(0)) >= 0:
                self._drawn[index] = 1
                numbers.append(index + 1)
        passages = {each.id: each for each in map(self._pool.at, numbers) if each.id not in self.candidates}
        if self._bytes >= MOST_BYTES:
            self._credit = max(self._credit - _ENCODED_AT_ONCE, 0)
            worths = self._worths.copy()
            for id in sorted(self.candidates, key=lambda id: worths.get(id, 0))[: len(passages)]:
                self._bytes -= self.candidates.pop(id).vectors.nbytes
                self._worths.pop(id, None)
                self._scored_by.pop(id, None)
        for id, encoded in zip(passages, self._encoder.encode(list(passages.values())), strict=True):
            self.candidates[id] = encoded
            self._bytes += encoded.vectors.nbytes
        return bool(numbers)

    def score_leaders(self, probe: Probe, done: Container[str], known: Set[str]) -> None:
        self._score(list(islice(self.best(done), _LEADERS)), probe, known)

    def score_more(self, probe: Probe, known: Set[str]) -> bool:
        """Score some that this probe has not, those that have waited longest first. Say whether there were any."""
        scored = self._scored_by.copy()
        waiting = [*(self.candidates.keys() - scored.keys()), *(id for id in scored if scored[id] is not probe)]
        some = [self.candidates[id] for id in waiting if id in self.candidates][:_SCORED_AT_ONCE]
        self._score(some, probe, known)
        return bool(some)

    def _score(self, some: Sequence[Encoded], probe: Probe, known: Set[str]) -> None:
        for encoded, reading in zip(some, probe.read(some), strict=True):
            self._worths[id := encoded.passage.id] = worth(encoded, reading, known)
            self._scored_by.pop(id, None)
            self._scored_by[id] = probe


def worth(encoded: Encoded, reading: Reading, known: Set[str]) -> float:
    """The expected errors a word: of the input's own entities if it has some, or else of the probe's."""
    text, given = encoded.passage.text, encoded.passage.given
    if given:
        scores = {guess[:3]: guess.score for guess in reading.guesses}
        errors = sum(1 - (scores.pop(each[:3], 0) + (each.score or 1)) / 2 for each in given) + sum(scores.values())
    else:
        errors = sum(
            each.is_entity * (1 - each.score) * (_KNOWN if text[each.start : each.end].casefold() in known else 1)
            for each in reading.guesses
        )
    return errors / (len(encoded.room) + _WORDS_A_PASSAGE)
