"""Words and sentences of raw text, as ranges. The text itself is never altered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from spansieve.core.document import Range

ABBREVIATIONS = frozenset(
    """Mr Mrs Ms Dr Prof Sr Jr St Mt Ft Gen Gov Sen Rep Rev Capt Col Lt Sgt Inc Corp Co Ltd Bros Dept Univ Ave Blvd
    Jan Feb Aug Sept Oct Nov Dec Calif Fla vs etc approx Fig""".split()  # noqa: SIM905
)

# Scripts written without spaces. No rule finds their words, so each grapheme is one.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ーｰ]"
_SCRIPTS = ("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Hangul", "Devanagari", "Bengali", "Tamil", "Georgian")
_VISIBLE = r"[^\s\p{Z}\p{Cc}[\p{Cf}--\p{GCB=Prepend}]]"
_CLITIC = r"['’](?i:s|m|d|re|ve|ll)\b"
_NOT = r"(?i:n['’]t)\b"

_GRAPHEME = regex.compile(r"\p{GCB=RI}{2}(?=\p{GCB=RI})|\X")  # \X alone recounts a run of flags from its start
_CLUSTERING = regex.compile(
    r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{GCB=Prepend}\p{GCB=RI}\p{GCB=L}\p{GCB=V}\p{GCB=T}]"
)
_HAS_UNSPACED = regex.compile(_UNSPACED)
_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"""[\p{Pe}\p{Pf}"']+""")
_LINE_BREAK = regex.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_UNSPACED_STOPS = "。！？｡"
_WRAPPED_LINE = 60  # a line at least this long was probably broken to fit a page


@dataclass(frozen=True, kw_only=True)
class Splitter:
    """Each rule says what stays together as one word, or what ends a sentence."""

    hyphens: bool = False  # Oslo-based
    number_ranges: bool = False  # 6-4, 1/2
    numbers: bool = True  # 8.431,92 and 10:30
    signs: bool = False  # -3.5
    alphanumerics: bool = True  # B52
    apostrophes: bool = True  # O'Neill
    clitics: bool = False  # Oslo's, don't
    abbreviations: bool = True  # U.S., Inc.
    inner_dots: bool = False  # example.com
    slashes: bool = False  # and/or
    ampersands: bool = False  # AT&T
    underscores: bool = False  # snake_case
    handles: bool = False  # @ana, #oslo
    addresses: bool = False  # https://example.com/a?b
    repeats: bool = True  # ... and --
    scripts: bool = False  # TNFα
    hangul: bool = True  # 서울에서
    stops_end_sentences: bool = True
    lines_end_sentences: bool = True
    more_abbreviations: tuple[str, ...] = ()

    def words(self, text: str) -> list[Range]:
        """Character ranges of the words. No boundary falls inside a grapheme."""
        pattern = _word_pattern(self)
        if text.isascii() or not _CLUSTERING.search(text):
            return [match.span() for match in pattern.finditer(text)]
        # Match on one character for each grapheme, so that no rule can cut one.
        graphemes = _GRAPHEME.findall(text)
        offsets = [0, *accumulate(map(len, graphemes))]
        bases = "".join(grapheme[0] for grapheme in graphemes)
        return [(offsets[match.start()], offsets[match.end()]) for match in pattern.finditer(bases)]

    def sentences(self, text: str, words: Sequence[Range]) -> list[Range]:
        """Ranges of word indices that cover all the words."""
        if not words:
            return []
        starts, line_start, stop = [0], words[0][0], ""
        for index, ((start, end), (next_start, next_end)) in enumerate(pairwise(words), 1):
            word = text[start:end]
            if word.isalnum():
                stop = ""
            elif _STOP.fullmatch(word):
                stop = word
            elif not _CLOSER.fullmatch(word):
                stop = ""
            gap = text[end:next_start]
            if not stop and gap in (" ", ""):
                continue
            following = text[next_start:next_end]
            breaks = len(_LINE_BREAK.findall(gap))
            runs_on = following[0].islower() or word == ","
            if stop and stop[-1] in _UNSPACED_STOPS:
                stopped = not _CLOSER.fullmatch(following)
            else:
                stopped = bool(stop and gap) and not runs_on and not _closes(text, following, next_end)
            line_ended = breaks == 1 and not runs_on and end - line_start < _WRAPPED_LINE
            if breaks > 1 or (stopped and self.stops_end_sentences) or (line_ended and self.lines_end_sentences):
                starts.append(index)
                stop = ""
            if breaks:
                line_start = next_start
        return list(pairwise([*starts, len(words)]))


def is_unspaced(text: str) -> bool:
    """Whether the text has a script that is written without spaces."""
    return not text.isascii() and _HAS_UNSPACED.search(text) is not None


def _closes(text: str, word: str, end: int) -> bool:
    """Whether a word is a closing mark that stands apart, as in tokenised text."""
    return _CLOSER.fullmatch(word) is not None and not text[end : end + 1].strip()


@lru_cache(maxsize=64)
def _word_pattern(rules: Splitter) -> regex.Pattern[str]:
    def any_of(*patterns: tuple[bool, str]) -> str:
        return "(?:" + "|".join(pattern for wanted, pattern in patterns if wanted) + ")"

    single = _UNSPACED if rules.hangul else rf"[{_UNSPACED}\p{{Hangul}}]"
    letter = rf"[\p{{L}}--{single}]"
    named = [rf"\p{{{script}}}" for script in _SCRIPTS]
    alphabets = [rf"[[{script}\p{{Common}}]&&{letter}]" for script in named] + [f"[{letter}--[{''.join(named)}]]"]
    digit = r"\p{N}" if rules.alphanumerics else ""
    # Stop one letter early in "don't", which is "do" and "n't".
    give_back = "" if rules.clitics or not rules.apostrophes else r"(?!(?<=[nN])['’][tT]\b)"
    letters = "|".join(
        f"{alphabet}[{alphabet}{digit}]*{give_back}" for alphabet in ([letter] if rules.scripts else alphabets)
    )
    run = rf"(?:\p{{N}}++(?:{letters})?|{letters})" if rules.alphanumerics else rf"(?:\p{{N}}++|{letters})"
    joiner = any_of(
        (True, r"[\xad\u2060]"),
        (rules.hyphens, r"[\-‐‑]"),
        (rules.number_ranges, r"(?<=\d)[\-/](?=\d)"),
        (rules.numbers, r"(?<=\d)[.,:٫٬](?=\d)"),
        (rules.apostrophes, "['’]" if rules.clitics else f"(?!{_CLITIC})['’]"),
        (rules.inner_dots, r"\."),
        (rules.slashes, "/"),
        (rules.ampersands, "&"),
        (rules.underscores, "_"),
    )
    abbreviation = r"(?:(?:[\p{Lu}\p{Ll}]\.){2,}+(?![\p{L}\p{N}])|(?:\p{Lu}|\L<known>)\.(?![\p{L}\p{N}.]))"
    prefix = any_of(
        (rules.handles, r"(?<!\w)[@#]"), (rules.signs, r"(?<![\w\-+])[\-+](?=\d)"), (True, "")
    )  # fmt: skip
    pattern = any_of(
        (rules.addresses, r"(?:https?://|www\.)[!#-;=?-~]*[\w/]"),
        (rules.abbreviations, rf"(?=\p{{L}}{{1,12}}\.){abbreviation}" + (f"(?:-{run})*" if rules.hyphens else "")),
        (rules.apostrophes, f"{_CLITIC}|{_NOT}"),
        (True, f"{prefix}{run}(?:{joiner}{run})*"),
        (rules.repeats, r"\.{2,}|-{2,}|[!?]{2,}|\*{2,}|={2,}|_{2,}|''|``"),
        (True, _VISIBLE),
    )
    known = sorted(ABBREVIATIONS.union(rules.more_abbreviations))
    return regex.compile(pattern, regex.V1, ignore_unused=True, known=known)
