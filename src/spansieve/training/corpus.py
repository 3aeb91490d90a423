"""The documents of a run: read, checked, and divided into training and dev sets."""

import hashlib
import logging
import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.formats import check_documents
from spansieve.options.training import Recipe
from spansieve.text.excerpts import divided
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter

logger = logging.getLogger(__name__)

_FEWEST_PARTS = 40  # long documents are cut until there are about this many parts to choose from
_MOST_HELD_OUT = 1500  # sentences; more would slow every epoch and tell little more


@dataclass(frozen=True, slots=True)
class TeacherLabelled(Document):
    """A sentence whose entities are a teacher's answer, with each likely span as start, end, label and marginal."""

    marginals: Sequence[tuple[int, int, str, float]] = ()


@dataclass(frozen=True)
class Corpus:
    train: Sequence[Document]
    dev: Sequence[Document] | None
    facts: Mapping[str, Any] = field(default_factory=dict)  # for the model card

    def fingerprint(self) -> str:
        """A digest that changes whenever the data does, so that a run is never resumed on other data."""
        digest = hashlib.sha256()
        for documents in (self.train, self.dev or ()):
            for each in documents:
                entities = [(entity.start, entity.end, entity.label) for entity in each.entities]
                facts = each.text, entities, each.words, each.sentences, each.annotated_labels, each.annotated_regions
                digest.update(ascii(facts).encode())
            digest.update(b"\n")
        return digest.hexdigest()


@formats.reading_together()
def read_corpus(train: Any, dev: Any, read_options: Mapping[str, Any]) -> Corpus:
    documents = read_labelled(train, read_options, "training")
    corpus = Corpus(documents, None if dev is None else read_labelled(dev, read_options, "dev"))
    check_documents(corpus.train, {} if corpus.dev is None else {"dev": corpus.dev}).warn()
    return corpus


def labels_of(documents: Sequence[Document]) -> list[str]:
    return sorted({entity.label for document in documents for entity in document.entities})


def for_own_labels(documents: Sequence[Document]) -> list[Document]:
    """Mark documents as annotated only for the labels that occur in them, unless they say otherwise themselves."""
    own = labels_of(documents)
    return [each if each.annotated_labels is not None else replace(each, annotated_labels=own) for each in documents]


def parts_of(documents: Sequence[Document], splitter: Splitter) -> list[tuple[Document, int]]:
    """The units to deal out, each with its number of sentences: documents, or runs of sentences if those are few."""
    layouts = [lay_out(document, splitter) for document in documents]
    longest = math.ceil(sum(len(layout.sentences) for layout in layouts) / _FEWEST_PARTS)
    return [part for pair in zip(documents, layouts, strict=True) for part in divided(*pair, longest)]


def hold_out(documents: Sequence[Document], splitter: Splitter, recipe: Recipe) -> Corpus:
    """Set a seeded share aside as the dev set, keeping at least one example of every label for training."""
    if not recipe.holdout:
        return Corpus(documents, [])
    parts = parts_of(documents, splitter)
    total = sum(sentences for _, sentences in parts)
    remaining = Counter(label for part, _ in parts for label in labels_of([part]))
    order = random.Random(recipe.seed).sample(range(len(parts)), len(parts))

    held: set[int] = set()
    held_sentences, has_entities = 0, False
    for index in order:
        part, sentences = parts[index]
        labels = labels_of([part])
        is_wanted = held_sentences < min(recipe.holdout * total, _MOST_HELD_OUT) or (labels and not has_entities)
        if is_wanted and all(remaining[label] > 1 for label in labels):
            held.add(index)
            remaining.subtract(labels)
            held_sentences += sentences
            has_entities |= bool(labels)
    if not has_entities:
        raise InputError(
            f"{documents[0].source or 'The training data'}: too few entities to hold some out. "
            "Label more text, give --dev, or learn from all of it with --holdout 0."
        )
    logger.warning(
        f"No --dev was given, so {held_sentences:,} of {total:,} sentences are held out as the dev set "
        f"(seed {recipe.seed})."
    )
    train = [part for index, (part, _) in enumerate(parts) if index not in held]
    return Corpus(train, [parts[index][0] for index in sorted(held)])


def read_labelled(source: Any, read_options: Mapping[str, Any], role: str) -> list[Document]:
    documents = list(formats.read(source, **read_options))
    if not any(document.entities for document in documents):
        raise InputError(
            f"{source if isinstance(source, str | Path) else 'The list of documents'}: the {role} data has no "
            "entities. Either it is unlabelled text, or its tags are in another column (see --tag-column). "
            "`spansieve check FILE` shows what was read."
        )
    return documents
