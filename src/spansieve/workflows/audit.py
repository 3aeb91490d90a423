"""Finding likely mistakes in labelled data."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import Location, write_text
from spansieve.core.guard import check_output_file
from spansieve.evaluation.suspects import Suspect, render_suspects
from spansieve.options.base import flag
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.workflows import AuditKeywords, FoldOptions
from spansieve.storage.hub import ModelTags
from spansieve.text.splitter import Splitter
from spansieve.training.cache import StudyCache
from spansieve.training.corpus import Corpus, labels_of, parts_of
from spansieve.training.job import check_alone, make_job
from spansieve.training.progress import Progress
from spansieve.training.start import check_encoder
from spansieve.workflows.inputs import Model, opened
from spansieve.workflows.suspicion import Opinion, ask, ranked

logger = logging.getLogger(__name__)


def audit(
    gold: formats.Data,
    model: Model | None = None,
    *,
    html: Location | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[AuditKeywords],
) -> list[Suspect]:
    """The likely mistakes in whatever `read` takes, most suspect first. Nothing is changed.

    `model` must not have been trained on this data. Without it, several are trained, each without one part.
    """
    rest: dict[str, Any] = dict(options)
    hardware, read_options = HardwareOptions.take(rest), ReadOptions.take(rest)
    training = FoldOptions.of(rest)
    if model is not None and (idle := sorted(rest.keys() - {"quiet"})):
        raise InputError(f"{flag(idle[0])} is for the models that an audit trains. Leave it out, or leave MODEL out.")
    check_output_file(None if html is None else Path(html), [gold], flag="--html")
    opinions = list(map(Opinion, formats.read_annotated(gold, read_options)))
    if model is None:
        _ask_folds(opinions, training, hardware)
    else:
        loaded = opened(model, revision, model_tags, hardware, [html])
        _check_labels([opinion.document for opinion in opinions], loaded.config.labels, loaded.config.training)
        ask(loaded.pipeline(), [(opinion, 0, opinion.document) for opinion in opinions])
    suspects = ranked(opinions)
    if html is not None:
        write_text(Path(html), render_suspects(f"Audit of {opinions[0].document.source or 'the data'}", suspects))
    return suspects


def _check_labels(documents: Sequence[Document], known: Sequence[str], training: Mapping[str, Any]) -> None:
    labels = labels_of(documents)
    if labels and set(labels).isdisjoint(known):
        raise InputError(
            f"The data has the labels {quote(labels, 200)}, and the model {quote(list(known), 200)}. "
            "Match them with --rename OLD=NEW, or leave MODEL out."
        )
    if unknown := [label for label in labels if label not in known]:
        logger.warning(f"The model has no {quote(unknown, 200)}, so those entities are not audited.")
    if (training.get("request") or {}).get("data") == Corpus(documents, None).fingerprint():
        logger.warning("The model was trained on this data, and has learnt its mistakes. Leave MODEL out.")


def _ask_folds(opinions: Sequence[Opinion], options: FoldOptions, hardware: Mapping[str, Any]) -> None:
    check_alone("An audit")
    parts, rest, offset = [], iter(opinions), 0
    for part, _ in parts_of([opinion.document for opinion in opinions], Splitter()):
        if not offset:  # a document's parts follow one another, and leave nothing out
            opinion = next(rest)
        parts.append((opinion, offset, part))
        offset = (offset + len(part.text)) % max(len(opinion.document.text), 1)
    with TemporaryDirectory(prefix="spansieve-audit-") as work:
        job = make_job(Path(work), None, {**{k: v for k, v in asdict(options).items() if v}, **hardware})
        check_encoder(job)
        from spansieve.training.folds import deal, fold_model

        folds, cache = deal([part for _, _, part in parts], options.folds, options.seed), StudyCache()
        for number, held in enumerate(folds, 1):
            Progress(options.quiet).say(f"Training model {number} of {len(folds)} on {options.encoder}.")
            corpus = Corpus([parts[index][2] for fold in folds if fold is not held for index in fold], [])
            ask(fold_model(job, corpus, Path(work, "model"), cache).pipeline(), [parts[index] for index in held])
            shutil.rmtree(Path(work, "model"))
