"""From sentences of words to a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spansieve.core.document import Document, Range, join_words
from spansieve.core.errors import quote
from spansieve.core.tags import Span
from spansieve.formats.entities import Mark, make_entities
from spansieve.formats.reading import Reading


@dataclass(slots=True)
class Sentence:
    """`text` is the raw text, where the file gives it. A span may run on into the next sentences."""

    words: Sequence[str]
    spans: Sequence[Span]
    line: int
    text: str | None = None


def make_document(
    sentences: Sequence[Sentence], reading: Reading, id: Any = None, extra: Mapping[str, Any] | None = None
) -> Document:
    """Sentences are joined by a line feed. Blank words stay in the text, but are not listed as words."""
    texts, sentence_ranges, lines = [], [], []
    words: list[Range] = []
    listed: list[Range] = []
    spans: list[tuple[int, int, str, int]] = []
    offset = 0
    for sentence in sentences:
        text, ranges = _place_words(sentence, reading)
        spans += [(len(words) + start, len(words) + end, label, sentence.line) for start, end, label in sentence.spans]
        ranges = [(offset + start, offset + end) for start, end in ranges] if offset else ranges
        words += ranges
        if text.split() != sentence.words:
            ranges = _without_white_space(sentence.words, ranges)
        if ranges:
            listed += ranges
            sentence_ranges.append((ranges[0][0], ranges[-1][1]))
            lines.append(sentence.line)
        texts.append(text)
        offset += len(text) + 1
    text = "\n".join(texts)
    marks = [Mark(words[start][0], words[end - 1][1], label, line) for start, end, label, line in spans]
    return Document(
        text,
        make_entities(text, marks, reading, id),
        id=id,
        words=listed,
        sentences=sentence_ranges,
        extra=extra or {},
        source=reading.name,
        lines=lines or [sentence.line for sentence in sentences[:1]],
    )


def find_words(words: Sequence[str], text: str) -> list[Range] | None:
    """Each word's range, if the text is these words with only white space between them."""
    ranges, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        ranges.append((start, end))
    return None if text[end:].strip() else ranges


def _place_words(sentence: Sentence, reading: Reading) -> tuple[str, list[Range]]:
    if sentence.text is not None:
        if (ranges := find_words(sentence.words, sentence.text)) is not None:
            return sentence.text, ranges
        message = f"the words do not spell the text {quote(sentence.text)}, so they were joined by spaces instead."
        reading.note("text_mismatch", reading.place(sentence.line), message)
    return join_words(sentence.words)


def _without_white_space(words: Sequence[str], ranges: Sequence[Range]) -> list[Range]:
    return [
        (end - len(word.lstrip()), start + len(word.rstrip()))
        for word, (start, end) in zip(words, ranges, strict=True)
        if word.strip()
    ]
