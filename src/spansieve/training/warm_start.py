"""Continuing from a trained model, with its labels kept and perhaps new ones added."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from spansieve.core.document import Document, Entity
from spansieve.inference.constraints import Query
from spansieve.inference.pipeline import LoadedModel
from spansieve.models.network import Network
from spansieve.models.targets import outermost
from spansieve.training.corpus import Corpus, labels_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _FilledIn(Entity):
    """An entity that the old model predicted, and nobody annotated."""


def with_old_predictions(corpus: Corpus, old: LoadedModel) -> Corpus:
    """Let the old model label the types that the new data does not.

    Merely not counting them as null would leave nothing to hold them in place.
    """
    present = labels_of(corpus.train)
    if absent := [label for label in old.config.labels if label not in present]:
        logger.warning(f"The data has no {', '.join(absent)}, so the old model's predictions stand in for them.")
    train, dev = (documents and _complete(documents, old, present) for documents in (corpus.train, corpus.dev))
    return replace(corpus, train=train or (), dev=dev)


def dev_filled_in(dev: Sequence[Document]) -> dict[str, list[str]]:
    """The labels for which dev F1 is only agreement with the old model, as a fact about the run."""
    labels = {entity.label for document in dev for entity in document.entities if isinstance(entity, _FilledIn)}
    return {"dev_model_labelled": sorted(labels)} if labels else {}


def copy_weights(old: Network, new: Network) -> None:
    """Copy each old tensor into the front corner of its new one: new labels and widths come after the old."""
    own = new.state_dict()
    with torch.no_grad():
        for name, tensor in old.state_dict().items():
            if name in own and not name.startswith("encoder."):  # the two share their encoder
                corner = tuple(slice(min(sizes)) for sizes in zip(tensor.shape, own[name].shape, strict=True))
                own[name][corner] = tensor[corner]


def _complete(documents: Sequence[Document], old: LoadedModel, present: Sequence[str]) -> list[Document]:
    # With the gold entities forced, the old model gives its best reading of the rest.
    guided = (Query(each, outermost([(e.start, e.end, e.label) for e in each.entities])) for each in documents)
    completed = []
    for document, predicted in zip(documents, old.pipeline().run(guided), strict=True):
        annotated = document.annotated_labels
        if annotated is None:
            annotated = [*present, *labels_of([document])]
        missing = [label for label in old.config.labels if label not in annotated]
        gold = {(entity.start, entity.end) for entity in document.entities}
        added = [
            _FilledIn(e.start, e.end, e.text, e.label, e.score)
            for e in predicted.entities
            if e.label in missing and (e.start, e.end) not in gold
        ]
        entities = [*document.entities, *added]
        completed.append(replace(document, entities=entities, annotated_labels=[*annotated, *missing]))
    return completed
