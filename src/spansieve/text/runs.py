"""Finding a pattern's words quickly. Most runs between spaces are one word under any rules, and need no pattern."""

from string import ascii_letters, digits, punctuation

import numpy as np
import regex

from spansieve.text.ranges import Ranges

_SHORT_TEXT = 160  # characters; in fewer, the arrays cost more than they save

# One bit for each kind of character, so that a run's kinds can be gathered with "or".
_SPACE, _LETTER, _DIGIT, _MARK, _OTHER = 0, 1, 2, 4, 8
_CHARACTERS = {
    _SPACE: " \t\r\n",
    _LETTER: ascii_letters + "".join(filter(str.isalpha, map(chr, range(0xC0, 0x100)))),
    _DIGIT: digits,
    _MARK: punctuation.replace("?", ""),  # which stands for every character beyond Latin-1
}
_KINDS = bytes(next((kind for kind, some in _CHARACTERS.items() if chr(code) in some), _OTHER) for code in range(256))


def matches(pattern: regex.Pattern[str], text: str) -> Ranges:
    return Ranges.of([match.span() for match in pattern.finditer(text)])


def matches_by_run(pattern: regex.Pattern[str], text: str) -> Ranges:
    """The same as `matches`, for a pattern that never looks across a space and that keeps plain runs whole.

    A plain run is all Latin letters, all digits, or a single mark.
    """
    if len(text) < _SHORT_TEXT:
        return matches(pattern, text)
    kinds = np.frombuffer(f" {text} ".encode("latin-1", "replace").translate(_KINDS), np.uint8)
    is_space = kinds == _SPACE
    edges = (is_space[1:] != is_space[:-1]).nonzero()[0].astype(np.int64, copy=False)
    starts, ends = edges[::2], edges[1::2]
    held = np.bitwise_or.reduceat(kinds[1:], starts)
    is_plain = (held <= _DIGIT) | ((held == _MARK) & (ends - starts == 1))

    # The pattern reads the other runs as one text, with a space after each.
    firsts, lasts = starts[~is_plain], ends[~is_plain]
    rest = " ".join([text[first:last] for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)])
    found, sizes = matches(pattern, rest), lasts + 1 - firsts
    shifts = (lasts + 1 - sizes.cumsum()).repeat(sizes)[found.starts]
    starts = np.concatenate((starts[is_plain], found.starts + shifts))
    ends = np.concatenate((ends[is_plain], found.ends + shifts))
    starts.sort(kind="stable")  # which merges two sorted parts in linear time
    ends.sort(kind="stable")
    return Ranges(starts, ends)
