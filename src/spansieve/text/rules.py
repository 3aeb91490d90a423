"""Finding where rules match a text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import Any, NamedTuple

import regex

from spansieve.core.errors import InputError, import_extra, quote
from spansieve.options.rules import Rule
from spansieve.structures.filling import take_in_order
from spansieve.text.ranges import Ranges
from spansieve.text.tokens import TOKEN, plain, spaced
from spansieve.text.view import mended

_SECONDS, _SECONDS_A_CHARACTER = 2.0, 1e-5  # for one regular expression on one text
_BREAK = regex.compile(r"\t|\n[^\S\n]*\n")  # between cells, or paragraphs


class Match(NamedTuple):
    start: int
    end: int
    label: str  # empty where every label is forbidden


class Matches(NamedTuple):
    found: list[Match]  # in order of precedence; they may overlap
    forbidden: list[Match]


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._expressions = {number: _compiled(rule) for number, rule in enumerate(rules) if rule.regex}
        by_key: dict[str, list[int]] = defaultdict(list)
        self._spaced: dict[int, str] = {}
        seen: set[Rule] = set()
        for number, rule in enumerate(rules):
            # A repeated rule changes nothing, but would cost time at each of its matches.
            if rule.pattern and (unplaced := rule._replace(place="")) not in seen:
                seen.add(unplaced)
                self._spaced[number] = spaced(rule.pattern)
                by_key[self._spaced[number].casefold()].append(number)
        self._phrases = _automaton(by_key) if by_key else None

    def find(self, text: str) -> Matches:
        """Find every match. The longest comes first, then the one that starts first, then the earlier rule's."""
        hits = {*self._phrase_hits(text), *self._expression_hits(text)}
        if self._phrases and (view := mended(text)).steps and (seen := list(self._phrase_hits(view.text))):
            places = view.back(Ranges.of([hit[:2] for hit in seen]))
            hits.update((*place, hit[2]) for place, hit in zip(places, seen, strict=True))
        found, forbidden = list[Match](), list[Match]()
        for start, end, number in sorted(hits, key=lambda hit: (hit[0] - hit[1], hit)):
            rule = self._rules[number]
            (forbidden if rule.forbid else found).append(Match(start, end, rule.label))
        return Matches(not_forbidden(found, forbidden), forbidden)

    def _phrase_hits(self, text: str) -> Iterator[tuple[int, int, int]]:
        if self._phrases is None:
            return
        tokens = list(TOKEN.finditer(text))
        joined = plain(" ".join([token[0] for token in tokens]))
        words, keys = joined.split(" "), joined.casefold().split(" ")
        ending_at = dict(zip(accumulate(len(key) + 1 for key in keys), range(len(keys)), strict=True))
        for place, (width, numbers) in self._phrases.iter(f" {' '.join(keys)} " if tokens else ""):
            first, last = ending_at[place] - width + 1, ending_at[place]
            start, end = tokens[first].start(), tokens[last].end()
            for number in () if _BREAK.search(text, start, end) else numbers:
                if self._rules[number].ignore_case or " ".join(words[first : last + 1]) == self._spaced[number]:
                    yield start, end, number

    def _expression_hits(self, text: str) -> Iterator[tuple[int, int, int]]:
        seconds = _SECONDS + _SECONDS_A_CHARACTER * len(text)
        for number, expression in self._expressions.items():
            try:
                spans = [found.span() for found in expression.finditer(text, timeout=seconds)]
            except (TimeoutError, MemoryError):
                rule = self._rules[number]
                raise InputError(
                    f"{rule.place}: the regular expression {quote(rule.regex)} was stopped after {seconds:.0f} s on "
                    "one text. Simplify it: a repeat within a repeat, as in (a+)+, is the usual cause."
                ) from None
            yield from ((start, end, number) for start, end in spans if text[start:end].strip())


def most_at_one_place(rules: Sequence[Rule]) -> int:
    """Count the most phrases that can end on one word of a text: a phrase, and those that it ends with."""
    counts = Counter(tuple(spaced(rule.pattern).casefold().split(" ")) for rule in rules)
    return max((sum(counts[key[start:]] for start in range(len(key))) for key in counts), default=0)


def not_forbidden(matches: Sequence[Match], forbidden: Sequence[Match]) -> list[Match]:
    barred = set(forbidden)
    return [each for each in matches if each not in barred and (each.start, each.end, "") not in barred]


def without_conflicts(matches: Sequence[Match], may_nest: bool = False, may_cross: bool = False) -> list[Match]:
    """Take each match in turn, unless it conflicts with one that was taken. A range has one label: its first."""
    first_of: dict[tuple[int, int], Match] = {}
    for match in matches:
        first_of.setdefault(match[:2], match)
    distinct = list(first_of.values())
    if may_cross or len(distinct) < 2:
        return distinct
    return list(compress(distinct, take_in_order(list(first_of), may_nest)))


def _automaton(by_key: dict[str, list[int]]) -> Any:
    automaton = import_extra("ahocorasick", "all", "Matching phrases").Automaton()
    for key, numbers in by_key.items():
        automaton.add_word(f" {key} ", (key.count(" ") + 1, numbers))  # with the spaces, only whole tokens match
    automaton.make_automaton()
    return automaton


def _compiled(rule: Rule) -> regex.Pattern[str]:
    try:
        return regex.compile(rule.regex, regex.IGNORECASE if rule.ignore_case else 0)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise InputError(
            f"{rule.place}: {quote(rule.regex)} is not a regular expression ({error}). Correct it."
        ) from None
