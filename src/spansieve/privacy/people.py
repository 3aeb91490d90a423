"""Names of people that a title or a form's field announces. Models miss these in capitals, lower case and lists."""

from collections.abc import Callable, Iterator

import regex

from spansieve.core.document import Range
from spansieve.privacy.words import AMBIGUOUS, FIELD_WORDS, FUNCTION_WORDS, PARTICLES
from spansieve.text.names import DEGREES, TITLES

_TITLE = r"mr|mrs|ms|miss|mx|dr|prof"
_FIELD = (
    r"patient|attending|physician|provider|surgeon|nurse|pcp|applicant|policyholder|cardholder|insured|beneficiary|"
    r"guardian|spouse|witness|emergency contact|attn|signature|(?:signed|dictated|prepared|reviewed|approved|seen|"
    r"referred) by"
)
_KIN = r"daughter|dtr|son|wife|husband|mother|father|sister|brother|partner"
_WORD = r"\p{L}[\p{L}\p{M}'’-]*+(?<!['’]s)(?![:@\d])|\p{L}[\p{L}\p{M}-]*+(?=['’]s)"
_CUED = regex.compile(
    rf"\b(?i:(?P<sure>(?:{_TITLE})(?:\. ?| )|(?:my|his|her|maiden) name is )"
    rf"|(?:{_FIELD})\**:\**[ \t\xa0]{{0,8}}|(?P<kin>{_KIN}),? |dear )"
    rf"(?=(?P<word>{_WORD})(?:(?:\.? |, ?)(?P<word>{_WORD})){{0,4}})"
)
# Who speaks in a chat's log, after the time.
_SPEAKER = regex.compile(r"\d:\d\d(?:\s[APap][Mm])?(?:\] | - )\K\p{Lu}\p{Ll}+(?: \p{Lu}[\p{L}'’-]+){0,3}(?=: )")
_NO_SPEAKERS = ("Agent", "Bot", "Customer", "Error", "Info", "Note", "System", "User", "Warning")
_BETWEEN = rf"(?:-| (?:\p{{Lu}}\.? |(?:{'|'.join(sorted(PARTICLES))}) ){{0,2}})"
_NAME_BEFORE = regex.compile(rf"(?r)(?<![\w@/.-])(\p{{Lu}}\p{{Ll}}+){_BETWEEN}")
_NAME_AFTER = regex.compile(rf"{_BETWEEN}(\p{{Lu}}\p{{Ll}}++)(?![\w:@])")
_MOST_ADDED = 2
_LEAST_LETTERS = 3  # of a name in lower case


def find_people(text: str, is_common: Callable[[str], bool]) -> Iterator[Range]:
    """`is_common` says whether a word in lower case is an ordinary one."""
    yield from (found.span() for found in _SPEAKER.finditer(text) if found[0] not in _NO_SPEAKERS)
    for found in _CUED.finditer(text):
        taken: list[Range] = []
        for start, end in found.spans("word"):
            word, gap = text[start:end], text[taken[-1][1] : start] if taken else ""
            lower = word.lower()
            if not taken and lower in TITLES:
                continue
            is_initial = len(word) == 1 and word.isupper() and (bool(taken) or text.startswith(".", end))
            has_ended = "." in gap and taken[-1][1] - taken[-1][0] > 1
            is_turned = "," in gap and (len(taken) > 1 or ":" not in found[0])  # only a field has `Last, First`
            if has_ended or is_turned or lower in DEGREES or (lower in FUNCTION_WORDS and not is_initial):
                break
            if word[0].islower():
                is_name = (found["sure"] or ":" in found[0]) and len(word) >= _LEAST_LETTERS and not is_common(lower)
                if not (taken and word in PARTICLES) and not (is_name and (not taken or text[taken[0][0]].islower())):
                    break
            elif (
                not taken
                and not is_initial
                and not found["sure"]
                and is_common(lower)
                and not (lower in AMBIGUOUS and (":" in found[0] or found["kin"]))
            ):
                break
            taken.append((start, end))
        while taken and text[slice(*taken[-1])] in PARTICLES:
            taken.pop()
        if taken:
            yield taken[0][0], taken[-1][1]


def whole_name(text: str, start: int, end: int, is_word: Callable[[str], bool]) -> Range:
    """A model often takes only some of a name. This adds the unknown capitalised words, and initials, beside it."""
    for _ in range(_MOST_ADDED):
        before, after = _NAME_BEFORE.match(text, max(start - 60, 0), start), _NAME_AFTER.match(text, end)
        if before and _may_be_part(before[1], is_word):
            start = before.start()
        if after and _may_be_part(after[1], is_word):
            end = after.end()
    return start, end


def _may_be_part(word: str, is_word: Callable[[str], bool]) -> bool:
    lower = word.lower()
    return lower not in TITLES | DEGREES | FIELD_WORDS and not is_word(lower)
