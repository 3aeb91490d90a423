"""The public functions. Input is checked first, and torch is imported only when it is about to be used."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from spansieve import formats
from spansieve.core.document import Document
from spansieve.inference.onnx_backend import OnnxBackend
from spansieve.inference.recognizer import Recognizer
from spansieve.options.prediction import RunOptions
from spansieve.options.settings import FAST_ENCODER
from spansieve.storage import export_folder, model_folder
from spansieve.storage.hub import Source, name_of
from spansieve.storage.sources import is_export
from spansieve.storage.tagger import read_tagger
from spansieve.training.corpus import read_corpus
from spansieve.training.job import make_request
from spansieve.training.start import Shared, start

__all__ = ["Recognizer", "distill", "load", "read", "train"]

Location = str | os.PathLike[str]


def load(model: Location, *, revision: str | None = None, **options: Any) -> Recognizer:
    """Load a model folder, an export, or a Hugging Face token classifier, from disk or by its Hub name.

    `revision` is a branch, tag or commit on the Hub. The options are `device`, `threads` and `precision`.
    """
    source, running = Source(name_of(model), revision), RunOptions.of(options)
    if source.find(model_folder.CONFIG) is None:
        tagger = read_tagger(source)
        from spansieve.models.loading import recognizer_from_tagger

        return recognizer_from_tagger(tagger, running)
    if is_export(source):
        export = export_folder.read_export(source.folder(export_folder.FILES))
        return Recognizer(export.config, export.tokenizer, OnnxBackend(export, running))
    path = source.folder(model_folder.FILES)
    stored = model_folder.read_model(path)
    from spansieve.models.loading import recognizer_from_folder

    return recognizer_from_folder(path, stored, running)


def train(train: Any, dev: Any = None, *, out: Location, config: Location | None = None, **options: Any) -> Recognizer:
    """Train a model into the folder `out`, and return it.

    `train` and `dev` are whatever `read` takes. The options are those of `spansieve train --help`, with underscores;
    they take precedence over the TOML file `config`.
    """
    request = make_request(Path(out), None if config is None else Path(config), options)
    start(request, read_corpus(train, dev, request.reading), Shared())
    return load(Path(out).absolute(), **asdict(request.running))


def distill(
    teacher: Location,
    *texts: Any,
    out: Location,
    gold: Any = None,
    dev: Any = None,
    config: Location | None = None,
    revision: str | None = None,
    **options: Any,
) -> Recognizer:
    """Train a small model into the folder `out` on texts that `teacher` labels, and return it.

    `teacher` is whatever `load` takes. Each of `texts` is a file, a folder or a list of strings. `gold` is labelled
    data to learn from as well. The rest is as for `train`.
    """
    from spansieve.training import distillation

    request = make_request(Path(out), None if config is None else Path(config), options, encoder=FAST_ENCODER)
    source, running = Source(name_of(teacher), revision, "teacher"), asdict(request.running)
    if is_export(source):
        running |= {"device": None, "precision": None}  # those are for the student
    distillation.distill(request, source, lambda: load(teacher, revision=revision, **running), texts, gold, dev)
    return load(Path(out).absolute(), **asdict(request.running))


def read(source: Any, **options: Any) -> Iterator[Document]:
    """Read labelled documents from a file, a folder or a list of records. The format is detected from the content.

    The options are the reading options of `spansieve check --help`, with underscores.
    """
    return formats.read(source, **options)
