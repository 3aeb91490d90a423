"""A word's shape: its letter case, which an uncased tokenizer throws away."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from spansieve.core.document import Document, Range
from spansieve.options.spec import ModelOptions
from spansieve.text.features.base import WordFeature


@dataclass(frozen=True)
class WordShape(WordFeature):
    size = 7

    @classmethod
    def fit(cls, documents: Sequence[Document], options: ModelOptions) -> Self | None:
        return cls() if options.word_shape else None

    def values(self, text: str, words: Sequence[Range]) -> Iterable[int]:
        return [shape_of(text[start:end]) for start, end in words]


def shape_of(word: str) -> int:
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    if word.lower() != word:  # McDonald, mRNA
        return 4
    return 5 if word[0].isalnum() else 6
