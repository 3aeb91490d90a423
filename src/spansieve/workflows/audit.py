"""Finding likely mistakes in labelled data."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import Location, write_text
from spansieve.core.guard import check_output_file
from spansieve.evaluation.suspects import Suspect, render_suspects
from spansieve.options.base import flag, listing_options
from spansieve.options.jobs import FoldOptions
from spansieve.options.keywords import AuditKeywords
from spansieve.options.models import ENCODERS, split_encoder
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.storage.hub import ModelTags
from spansieve.text.duplicates import share_in_sketch
from spansieve.text.excerpts import sentences_of
from spansieve.training.corpus import Corpus, labels_of
from spansieve.training.job import check_alone, make_job
from spansieve.training.progress import Progress
from spansieve.workflows.inputs import Model, opened
from spansieve.workflows.suspicion import Judged, judge, ranked

logger = logging.getLogger(__name__)

_MOST_SEEN = 0.2  # of the audited sentences, that the model may have been trained on without a warning


@listing_options(FoldOptions, HardwareOptions, ReadOptions)
def audit(
    gold: formats.Data,
    model: Model | None = None,
    *,
    html: Location | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[AuditKeywords],
) -> list[Suspect]:
    """Return the likely mistakes in `gold`, which is whatever `read` takes, most suspect first. Nothing is changed.

    `model`, with `revision` and `model_tags` as for `load`, must not have been trained on this data. Without it, each
    part is judged by a probe of the others. `html` is a page to write them to.

        print(spansieve.audit("test.jsonl", model)[0].place)
    """
    rest: dict[str, Any] = dict(options)
    hardware, read_options = HardwareOptions.take(rest), ReadOptions.take(rest)
    training = FoldOptions.of(rest)
    if model is not None and (idle := sorted(rest.keys() - {"quiet"})):
        raise InputError(f"{flag(idle[0])} is for the models that an audit trains. Leave it out, or leave MODEL out.")
    check_output_file(None if html is None else Path(html), [gold], flag="--html")
    judged = list(map(Judged, formats.read_annotated(gold, read_options)))
    if model is None:
        _judge_out_of_fold(judged, training, rest | hardware)
    else:
        loaded = opened(model, revision, model_tags, hardware, [html])
        documents = [each.document for each in judged]
        _check_labels(documents, loaded.config.labels)
        _check_unseen(documents, loaded.config.training)
        judge(loaded.pipeline(), [(each, 0, each.document) for each in judged])
    suspects = ranked(judged)
    if html is not None:
        write_text(Path(html), render_suspects(f"Audit of {judged[0].document.source or 'the data'}", suspects))
    return suspects


def _check_labels(documents: Sequence[Document], known: Sequence[str]) -> None:
    labels = labels_of(documents)
    if labels and set(labels).isdisjoint(known):
        raise InputError(
            f"The data has the labels {quote(labels, 200)}, and the model {quote(list(known), 200)}. "
            "Match them with --rename OLD=NEW, or leave MODEL out."
        )
    if unknown := [label for label in labels if label not in known]:
        logger.warning(f"The model has no {quote(unknown, 200)}, so those entities are not audited.")


def _check_unseen(documents: Sequence[Document], training: Mapping[str, Any]) -> None:
    if "sketch" in training:
        share = share_in_sketch((each.text for each in sentences_of(documents)), training["sketch"])
    else:  # formats 1 and 2 have only a digest of all that a run read
        share = ((training.get("request") or {}).get("data") or "").startswith(Corpus(documents, None).fingerprint())
    if share > _MOST_SEEN:
        logger.warning(
            f"The model was trained on this data (about {share:.0%} of its sentences), and has learnt its mistakes. "
            "Leave MODEL out."
        )


def _judge_out_of_fold(judged: Sequence[Judged], options: FoldOptions, given: Mapping[str, Any]) -> None:
    check_alone("An audit")
    documents = [each.document for each in judged]
    if not labels_of(documents):
        raise InputError("The data has no entities to learn from. Give a MODEL to judge it with.")
    is_probe = options.epochs is None and ENCODERS[split_encoder(options.encoder)[0]].is_pretrained
    job = make_job(given, encoder=FoldOptions.encoder, probe=is_probe, holdout=0).for_language(documents)
    job.check()
    from spansieve.models.hardware import choose_hardware
    from spansieve.training.first_weights import FirstWeights
    from spansieve.training.folds import Folds
    from spansieve.training.planning import make_plan

    first = FirstWeights.load(job, labels_of(documents), choose_hardware(job.hardware))
    folds = Folds(make_plan(job, Corpus(documents, []), first), first, options.folds).required()
    parts, rest, offset = [], iter(judged), 0
    for part in folds.parts:
        if not offset:  # a document's parts follow one another, and leave nothing out
            whole = next(rest)
        parts.append((whole, offset, part))
        offset = (offset + len(part.text)) % max(len(whole.document.text), 1)
    for number, held in enumerate(folds.members, 1):
        Progress(options.quiet).say(f"Training model {number} of {options.folds} on {job.recipe.encoder}.")
        judge(folds.model_without(held).pipeline(), [parts[index] for index in held])
