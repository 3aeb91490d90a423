"""The text as the network is shown it. Offsets, and so every result, still refer to the text as given."""

from collections.abc import Sequence

from spansieve.core.document import Range
from spansieve.text.broken_words import has_broken_words, unbroken
from spansieve.text.casing import has_case, is_recased, recased
from spansieve.text.layout import Layout
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.ranges import Ranges


def respelt(text: str, layout: Layout, tokenizer: PieceTokenizer, recase: str) -> tuple[str, Ranges]:
    """The text with broken words mended and, if it is all in one case, recased; and the same words' ranges in it."""
    is_broken = has_broken_words(text)
    may_recase = is_recased(text, tokenizer, recase)
    if not is_broken and not may_recase:
        return text, layout.words
    words: Sequence[str] = layout.words.texts(text)
    if is_broken:
        words = [word if word.isprintable() else unbroken(word, tokenizer) for word in words]
    if may_recase and has_case(words):
        firsts = {first for first, _ in layout.sentences}
        words = recased(words, firsts, tokenizer, names_have_capitals=recase != "capitals")
    new_text, moved = _replaced(text, layout.words, words)
    return (text, layout.words) if new_text == text else (new_text, Ranges.of(moved))


def _replaced(text: str, ranges: Sequence[Range], words: Sequence[str]) -> tuple[str, list[Range]]:
    parts, moved, done, length = [], [], 0, 0
    for (start, end), word in zip(ranges, words, strict=True):
        parts += [gap := text[done:start], word]
        done, length = end, length + len(gap) + len(word)
        moved.append((length - len(word), length))
    return "".join([*parts, text[done:]]), moved
