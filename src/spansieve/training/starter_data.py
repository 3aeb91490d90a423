"""Many corpora as one set of sentences for a starter, each corpus with types of its own."""

import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from spansieve.core.document import Document, Range
from spansieve.text.excerpts import sentences_of
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter

_LOWER_CASE_SHARE = 0.95  # of a corpus's sentences, from which it counts as lower-case
_CAPITALISED_SHARE = 0.7  # the rest stay as they are, so that a name without capitals is still a name
_SHORT_WORD = 3


def starter_sentences(
    documents: Sequence[Document], is_partial: bool, excluded: Collection[str], most: int | None, seed: int
) -> list[Document]:
    """A seeded sample of a corpus's sentences, without those whose `letters` are excluded."""
    rng = random.Random(seed)
    sentences = [each for each in sentences_of(documents) if letters(each.text) not in excluded]
    sentences = rng.sample(sentences, min(most or len(sentences), len(sentences)))
    if is_partial:
        sentences = list(map(_with_names_unknown, sentences))
    if sum(each.text.islower() for each in sentences) >= _LOWER_CASE_SHARE * len(sentences):
        sentences = [_capitalised(each) if rng.random() < _CAPITALISED_SHARE else each for each in sentences]
    return sentences


def letters(text: str) -> str:
    """What stays the same when a sentence is tokenised, lower-cased or quoted differently."""
    return "".join(filter(str.isalnum, text.lower()))


def _words(sentence: Document) -> Sequence[Range]:
    return lay_out(sentence, Splitter()).words


def _with_names_unknown(sentence: Document) -> Document:
    """Where only some types are labelled, a word that is not in lower case may be a name of another."""
    known = [
        (start, end) for start, end in _words(sentence) if sentence.text[start:end] == sentence.text[start:end].lower()
    ]
    return replace(sentence, annotated_regions=known)


def _capitalised(sentence: Document) -> Document:
    """Give a lower-case sentence the capitals that word shapes and cased encoders would learn from."""
    starts, words = {0}, _words(sentence)
    for entity in sentence.entities:
        inner = (start for start, end in words if entity.start < start < entity.end and end - start > _SHORT_WORD)
        starts.update([entity.start], inner)
    text = "".join(_upper_at(sentence.text, starts))
    return replace(sentence, text=text, entities=[replace(e, text=text[e.start : e.end]) for e in sentence.entities])


def _upper_at(text: str, places: Collection[int]) -> Iterable[str]:
    return (each.upper() if place in places and len(each.upper()) == 1 else each for place, each in enumerate(text))
