"""Each gold document with the entities predicted for it."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from os.path import commonprefix
from typing import NamedTuple

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, quote


class Pair(NamedTuple):
    """Entities are in text order, without scores or repeats, so that they compare by place and label."""

    document: Document
    gold: Sequence[Entity]
    predicted: Sequence[Entity]


def make_pairs(gold: Iterable[Document], predicted: Iterable[Document]) -> list[Pair]:
    pairs = []
    for number, (truth, guess) in enumerate(zip_longest(gold, predicted), start=1):
        if truth is None or guess is None:
            raise InputError(
                f"{(truth or guess).place()}: document {number} has no counterpart, because the "
                f"{'gold data' if truth is None else 'predictions'} end before it. Give both the same documents."
            )
        if truth.text != guess.text:
            at = len(commonprefix([truth.text, guess.text]))
            raise InputError(
                f"{guess.place(at)}: the text has {quote(guess.text[at : at + 40])} where {truth.place(at)} has "
                f"{quote(truth.text[at : at + 40])}. Give the same texts in the same order."
            )
        pairs.append(Pair(truth, _distinct(truth.entities), _distinct(filter(truth.is_annotated, guess.entities))))
    return pairs


def _distinct(entities: Iterable[Entity]) -> list[Entity]:
    return list(dict.fromkeys(e if e.score is None else Entity(e.start, e.end, e.text, e.label) for e in entities))
