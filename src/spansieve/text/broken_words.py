"""Words that a hyphen carries over the end of a line."""

from bisect import bisect_left
from collections.abc import Sequence

import regex

from spansieve.core.document import Range
from spansieve.text.lines import BREAKS
from spansieve.text.pieces import PieceTokenizer

_BREAK = regex.compile(rf"([\-‐\xad])(?<=[\p{{L}}\p{{M}}].)[ \t]*+(?:\r\n|[{BREAKS}])[ \t]*+(?=\p{{L}})")
_HEAD, _TAIL = regex.compile(r"(?r)[\p{L}\p{M}]{1,40}"), regex.compile(r"[\p{L}\p{M}]{1,40}")


def has_broken_words(text: str) -> bool:
    return not text.isprintable() and _BREAK.search(text) is not None


def join_broken(text: str, words: Sequence[Range], compounds: bool, tokenizer: PieceTokenizer | None) -> list[Range]:
    """Make one word of the halves. Those of a compound are joined only with `compounds`, as they are within a line."""
    joined: list[Range] = []
    done = 0
    for found in _BREAK.finditer(text):
        head, tail = bisect_left(words, (found.start(), 0)) - 1, bisect_left(words, (found.end(), 0))
        if head >= 0 and tail < len(words) and (compounds or not _is_compound(found, tokenizer)):
            joined += words[done : head + 1]
            joined[-1] = joined[-1][0], words[tail][1]
            done = tail + 1
    return [*joined, *words[done:]]


def unbroken(word: str, tokenizer: PieceTokenizer) -> str:
    """The word as it would stand within a line."""
    return _BREAK.sub(lambda found: found[1] if _is_compound(found, tokenizer) else "", word)


def _is_compound(found: regex.Match[str], tokenizer: PieceTokenizer | None) -> bool:
    """Whether the hyphen is the word's own: a capital follows it, or a word that joining makes no more familiar."""
    before, after = _HEAD.match(found.string, 0, found.start()), _TAIL.match(found.string, found.end())
    if found[1] == "\xad" or before is None or after is None:
        return False
    head, tail = before[0], after[0]
    if tail.istitle() or (tail[0].isupper() != head[-1].isupper()):
        return True
    if tokenizer is None:
        return False
    if tail.isupper():
        head, tail = head.title(), tail.lower()
    first, second, whole = map(len, tokenizer.split([head, tail, head + tail]))
    return second == 1 and whole > first
