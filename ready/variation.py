"""Sentences changed at random, so that a model reads context and layout, and not only a memory of Wikipedia."""

import csv
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from ready.sentences import NAMES, SPLITTER, Sentence

Words = Sequence[str]

# Lines that documents have and an encyclopedia lacks. Braces hold a label, or a kind of plain word.
_LINES = """
{PERSON}|{PERSON}|{PERSON}|{ORG}|{ORG}|{GPE}|{DATE}|{MONEY}|{GPE}, {GPE}|{PERSON}, {ORG}|{PERSON} ({ORG})|- {PERSON}
From: {PERSON}|To: {PERSON}; {PERSON}|Cc: {PERSON}, {PERSON}|Name: {PERSON}|Author: {PERSON}|By {PERSON}|Attn: {PERSON}
Customer: {PERSON}|Patient: {PERSON}|Signed: {PERSON}|Company: {ORG}|Employer: {ORG}|Location: {GPE}|City: {GPE}
Date: {DATE}|Sent: {DATE} {TIME}|Due {DATE}|Total: {MONEY}|Amount due: {MONEY}|{word}: {MONEY}|{word}: {DATE}
Dear {PERSON},|Dear Mr. {surname},|Dear Ms {surname}:|Dear Dr. {surname},|Hi {forename},|Hello {forename}!|{forename},
Thanks, {forename}|Best regards, {PERSON}|Sincerely, {PERSON}|{forename}|{surname}, {forename}|Thank you, {forename}.
{PERSON} {DATE} {TIME}|On {DATE}, {PERSON} wrote:|{PERSON} <{address}>|{PERSON} {code}|{address}|{word}: {code}
{word}|{word}|{word}|{word} {word}|{word} {word}|{word} {word} {word}|{word}: {word}|{word}: {address}|{word} #{code}
{number}. {PERSON} ({GPE}) {number}|{number} {PERSON} {number} {number}|{ORG} {number} {ORG} {number}|{ORG} v {ORG}
{ORG} {number} {number} {number} {number}|{ORG} at {ORG}|{GPE} {DATE}|{GPE}, {DATE} ({ORG})|{PERSON}, {PERSON}, {PERSON}
{PERSON} ({GPE}), {PERSON} ({GPE})|{ORG}, {ORG} and {ORG}|{GPE} - {GPE}|{ORG} {MONEY} {PERCENT}|{DATE} {ORG} {MONEY}
"""
_FORMS = re.split(r"[|\n]", _LINES.strip())
_DATES = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y", "%A", "%A, %B %d, %Y", "%d-%b-%y")
_TIMES = ("%H:%M", "%I:%M %p", "%H:%M:%S", "%I %p")
_SUMS = ("$ {}", "$ {}", "£ {}", "€ {}", "{} €", "USD {}", "EUR {}", "{} USD", "{} euros")
_SWAPPED = ("PERSON", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "WORK_OF_ART")
_SLOT = re.compile(r"\{(\w+)}")
_POOL = 20  # the most times that one name is in the pool to draw from


def names(corpora: Path, held_out: bool) -> tuple[list[str], list[str]]:
    """Give forenames and surnames. A quarter of the countries are held out, with the names that only they have."""

    def read(file: str) -> list[str]:
        sides: tuple[set[str], set[str]] = (set(), set())
        with (corpora / "names" / file).open(encoding="utf-8-sig") as lines:
            for row in csv.DictReader(lines):
                sides[zlib.crc32(row["Country"].encode()) % 4 == 0].add(row["Romanized Name"].strip())
        return sorted(filter(str.isalpha, sides[1] - sides[0] if held_out else sides[0]))

    return read("forenames.csv"), read("surnames.csv")


@lru_cache(maxsize=1000)
def _words(text: str) -> Words:
    return [text] if text.isalpha() else SPLITTER.words(text).texts(text)


class Variation:
    def __init__(self, sentences: Iterable[Sentence], corpora: Path) -> None:
        self._forenames, self._surnames = names(corpora, held_out=False)
        counts: dict[tuple[str, tuple[str, ...]], int] = defaultdict(int)
        plain: dict[str, int] = defaultdict(int)
        for words, spans in sentences:
            for start, end, label in spans:
                counts[label, tuple(words[start:end])] += 1
            for word in words:
                plain[word] += 1
        self._plain = [w for w, n in plain.items() if w.islower() and n > 3 * plain.get(w.title(), 0) + 5]
        self._pool: dict[str, list[Words]] = defaultdict(list)
        for (label, name), count in counts.items():
            self._pool[label] += [name] * min(count, _POOL)

    def line(self, rng: random.Random) -> Sentence:
        words: list[str] = []
        spans = []
        for index, part in enumerate(_SLOT.split(rng.choice(_FORMS))):
            filled, label = self._filled(part, rng) if index % 2 else (_words(part), None)
            if label:
                spans.append((len(words), len(words) + len(filled), label))
            words += filled
        return _in_other_case(Sentence(words, spans), rng)

    def varied(self, sentence: Sentence, rng: random.Random, swaps: float) -> Sentence:
        """Each name is swapped for another with the probability `swaps`."""
        words: list[str] = []
        spans, done = [], 0
        for start, end, label in sentence.spans:
            words += sentence.words[done:start]
            own, done = sentence.words[start:end], end
            own = self._other(own, label, rng) if rng.random() < swaps else own
            spans.append((len(words), len(words) + len(own), label))
            words += own
        words += sentence.words[done:]
        if done < len(sentence.words) > 1 and words[-1] == "." and rng.random() < 0.15:
            words.pop()
        return _in_other_case(Sentence(words, spans), rng)

    def _other(self, own: Words, label: str, rng: random.Random) -> Words:
        if label == "PERSON" and rng.random() < 0.6:
            return [self._name(rng, rng.random() < 0.5)] if len(own) == 1 else self._full_name(rng)
        if label in _SWAPPED:
            return rng.choice(self._pool[label])
        is_exact = label in ("TIME", "MONEY") or (label == "DATE" and len(own) > 2 and own[-1].isdigit())
        return _written(label, rng) if is_exact else own

    def _filled(self, slot: str, rng: random.Random) -> tuple[Words, str | None]:
        match slot:
            case "forename" | "surname":
                return [self._name(rng, slot == "forename")], "PERSON"
            case "PERSON" if rng.random() < 0.5:
                return self._full_name(rng), slot
            case "DATE" | "TIME" | "MONEY":
                return _written(slot, rng), slot
            case "word":
                return [rng.choice(self._plain).title()], None
            case "number":
                return [str(rng.randrange(10 ** rng.randint(1, 2)))], "CARDINAL"
            case "code":
                return _words("-".join(str(rng.randrange(100, 10_000)) for _ in range(rng.randint(2, 3)))), None
            case "address":
                box = rng.choice((".", "_", "")).join(self._full_name(rng)).lower()
                return _words(f"{box}@{rng.choice(self._plain)}.{rng.choice(('com', 'org', 'net'))}"), None
        return rng.choice(self._pool[slot]), slot

    def _name(self, rng: random.Random, is_forename: bool) -> str:
        """A third are spliced from two, so that no list of names could be learnt in place of their look."""
        one, other = rng.choices(self._forenames if is_forename else self._surnames, k=2)
        return one[: len(one) // 2 + 1] + other[len(other) // 2 :] if rng.random() < 0.33 else one

    def _full_name(self, rng: random.Random) -> Words:
        first, middle, last = self._name(rng, True), self._name(rng, True), self._name(rng, False)
        forms = [first, last], [f"{first[0]}.", last], [first, f"{middle[0]}.", last], [first, middle, last]
        return rng.choices(forms, (16, 1, 2, 1))[0]


def _written(label: str, rng: random.Random) -> Words:
    """Make a date, a time or a sum as forms and mail have them."""
    if label == "MONEY":
        amount = f"{10 ** rng.uniform(0, 6):,.{rng.choice((0, 2))}f}"
        return rng.choice(_SUMS).format(amount).split()
    moment = datetime(1950, 1, 1) + timedelta(days=rng.uniform(0, 33_000))
    return _words(moment.strftime(rng.choice(_DATES if label == "DATE" else _TIMES)))


def _in_other_case(sentence: Sentence, rng: random.Random) -> Sentence:
    words, draw = list(sentence.words), rng.random()
    if draw < 0.12:
        words = [word.lower() for word in words]
    elif draw < 0.20:
        words = [word.upper() for word in words]
    elif draw < 0.23:  # a headline
        words = [word.title() if word.islower() and len(word) > 3 else word for word in words]
    elif draw < 0.28:  # a contract's terms, or emphasis
        change = rng.choice((str.title, str.title, str.upper))
        words = [change(word) if len(word) > 3 and word.islower() and rng.random() < 0.15 else word for word in words]
    elif draw < 0.32:  # a careless name, or one that a form has in capitals
        for start, end, label in sentence.spans:
            if label in NAMES and rng.random() < 0.5:
                words[start:end] = map(rng.choice((str.lower, str.upper)), words[start:end])
    return Sentence(words, sentence.spans)
