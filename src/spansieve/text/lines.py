"""What the lines of a text say: which were only wrapped, and which are items of a list or rows of cells."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from statistics import median_high

import regex

from spansieve.core.document import Range
from spansieve.text.abbreviations import looks_clipped
from spansieve.text.scripts import is_unspaced

BREAKS = r"\n\r\v\f\x85\u2028\u2029"
LINE_BREAK = regex.compile(rf"\r\n|[{BREAKS}]")

_WRAPPED_LINE = 60  # characters; a line at least this long was probably broken to fit a page
_FULL = 0.8  # of its neighbours' width; less than 1, since a page's letters are not all of one width
_NARROWEST_PAGE = 34  # characters; shorter lines are wrapped only if they read as prose
_PROSE_WORDS = 4  # on a line; most names have fewer

_BULLET = r"[\-–—*•◦▪‣·●■]"
_BULLETS = regex.compile(rf"(?:^|[{BREAKS}])[^\S{BREAKS}]*+({_BULLET})[^\S{BREAKS}]++\S")
_MARKER = regex.compile(rf"(?:{_BULLET}|\d{{1,2}}\.|\(?\w{{1,2}}\))\s+")
_FIELD = regex.compile(r"\w+(?: \w+)?:\s")
_INVISIBLE_LINE = regex.compile(r"^[\s\p{Cc}\p{Cf}]++$")
_FIGURE = regex.compile(r"[\d(]")
_GAP = regex.compile(r"\s{2,}|\t")
_STOP = regex.compile(r"(?<!\w)(\w*+)[\p{Sentence_Terminal}…](?:(?<=[。！？｡])|(?![^\s\p{Pe}\p{Pf}\"']))")
_UNFINISHED = regex.compile(r"(?r)(?:,|\p{L}[\-‐\xad])$")


class Lines:
    """Finds where the layout of a text parts its words, as character offsets."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(found.end() for found in LINE_BREAK.finditer(text))]
        self._whole = [_INVISIBLE_LINE.sub("", line).rstrip() for line in LINE_BREAK.split(text)]
        self._lines = [line.lstrip() for line in self._whole]
        self._words = [_word_count(line) for line in self._lines]

    def paragraphs(self) -> Iterator[int]:
        """The starts of the empty lines."""
        return (start for start, line in zip(self._starts, self._lines, strict=True) if not line)

    def ends(self) -> Iterator[int]:
        """The starts of the lines that do not continue the one before."""
        return (self._starts[line + 1] for line in range(len(self._lines) - 1) if not self._continues(line))

    def cells(self) -> Iterator[int]:
        """The starts of the cells that follow another in their row."""
        for line, gaps in enumerate(self._gaps):
            if gaps and self._is_row(line):
                start = self._starts[line] + len(self._whole[line]) - len(self._lines[line])
                yield from (start + gap.end() for gap in gaps)

    def _continues(self, line: int) -> bool:
        this, following = self._lines[line : line + 2]
        if not this or not following or _MARKER.match(following) or self._is_row(line) or self._is_row(line + 1):
            return False
        if len(this) >= _WRAPPED_LINE or _UNFINISHED.match(this) or (line in self._wrapped and this[-1] != ":"):
            return True
        is_list = median_high(self._words[near] for near in self._near(line)) < _PROSE_WORDS
        return following[0].islower() and (not is_list or _has_stop(following))

    def _is_row(self, line: int) -> bool:
        """Justified or carelessly typed prose has runs of spaces too, but narrow ones."""
        gaps, text = self._gaps[line], self._lines[line]
        if not gaps or self._has_wide_gap[line]:
            return bool(gaps)
        if line in self._wrapped or line - 1 in self._wrapped or _has_stop(text):
            return False
        if self._words[line] >= _PROSE_WORDS and _is_mostly_lower(text) and not text.islower():
            return False
        return len(gaps[0][0]) > 2 or sum(len(self._gaps[near]) for near in self._near(line)) > 1

    @cached_property
    def _gaps(self) -> list[list[regex.Match[str]]]:
        def gaps(line: str) -> list[regex.Match[str]]:
            marker = _MARKER.match(line)
            return list(_GAP.finditer(line, marker.end() if marker else 0))

        return [gaps(line) if "  " in line or "\t" in line else [] for line in self._lines]

    @cached_property
    def _has_wide_gap(self) -> list[bool]:
        return [any("\t" in gap[0] or len(gap[0]) > 3 for gap in gaps) for gaps in self._gaps]

    @cached_property
    def _wrapped(self) -> set[int]:
        """The lines that end only because they were full. Items of a list look full too, but do not read as prose."""
        wrapped: set[int] = set()
        for is_full, group in groupby(range(len(self._lines) - 1), self._is_full):
            run = list(group)
            if is_full and _is_prose(self._lines[run[0] : run[-1] + 2], self._words[run[0] : run[-1] + 2]):
                wrapped.update(run)
            elif is_full:
                wrapped.update(line for line in run if self._stops_short(line))
        # Once prose has shown the page's width, whatever else reaches the margin was wrapped too.
        page = max(map(len, self._whole))
        at_margin = {line for line, reach in enumerate(self._reach) if reach > page >= _NARROWEST_PAGE}
        return wrapped | at_margin if at_margin & wrapped else wrapped

    @cached_property
    def _reach(self) -> list[int]:
        """How long each line would be with the next one's first word; 0 if that opens something new."""

        def reach(line: int) -> int:
            this, following = self._lines[line : line + 2]
            if not this or not following or _MARKER.match(following) or any(self._has_wide_gap[line : line + 2]):
                return 0
            if _FIELD.match(this) and _FIELD.match(following):
                return 0
            word = 1 if is_unspaced(following[0]) else 1 + len(following.split(maxsplit=1)[0])
            return len(self._whole[line]) + word

        return [reach(line) for line in range(len(self._lines) - 1)]

    def _is_full(self, line: int) -> bool:
        return self._reach[line] > _FULL * self._width(line)

    def _stops_short(self, line: int) -> bool:
        """Whether a line with figures or brackets ends in a word, and so unlike the lines after it."""
        this, last = self._lines[line], self._lines[self._near(line)[-1]]
        if self._reach[line] <= max(self._width(line), _NARROWEST_PAGE) or not _FIGURE.search(this):
            return False
        return this.rstrip(".")[-1:].isalpha() and not (self._lines[line + 1][-1].isalpha() and last[-1].isalpha())

    def _width(self, line: int) -> int:
        return max(len(self._whole[near]) for near in self._near(line))

    def _near(self, line: int) -> range:
        """A line and its neighbours in the same paragraph, up to two on each side."""
        first = last = line
        while first > max(0, line - 2) and self._lines[first - 1]:
            first -= 1
        while last < min(len(self._lines) - 1, line + 2) and self._lines[last + 1]:
            last += 1
        return range(first, last + 1)


def is_plain(text: str) -> bool:
    """Whether the text is one line with no cells, so that it has no layout to read."""
    return "  " not in text and "\t" not in text and LINE_BREAK.search(text) is None


def bullets(text: str) -> set[Range]:
    """The dashes and dots that open the items of a list."""
    return {found.span(1) for found in _BULLETS.finditer(text)}


def _is_prose(lines: Sequence[str], words: Sequence[int]) -> bool:
    text = " ".join(lines)
    is_wordy = sum(words[:-1]) >= _PROSE_WORDS * (len(lines) - 1)
    if _has_stop(text):
        return is_wordy or _is_mostly_lower(text)
    # Titles or notes, one to a line, each open with a capital, and the last is no stub.
    is_uneven = any(line[0].islower() for line in lines) or words[-1] <= 2
    return is_wordy and is_uneven and _is_mostly_lower(text) and "  " not in text


def _has_stop(text: str) -> bool:
    """Whether a sentence surely ends in the text. A stop after an initial or an abbreviation shows nothing."""
    for found in _STOP.finditer(text):
        word = found[1]
        if found.end() == len(text) and (word.islower() or word.isdigit()):
            return True
        if len(word) != 1 and not looks_clipped(word.title()) and not (word.istitle() and found[0][-1] == "!"):
            return True
    return False


def _is_mostly_lower(text: str) -> bool:
    initials = [word[0] for word in text.split()]
    return sum(map(str.islower, initials)) > sum(map(str.isupper, initials))


def _word_count(line: str) -> int:
    """Words of letters. Where a script has no spaces, about three characters make one."""
    return len(line) // 3 if is_unspaced(line) else sum(word[0].isalpha() for word in line.split())
