"""`load`, `train` and `read`. Input is checked first, and torch is imported only when it is about to be used."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.predict_options import RunOptions
from spansieve.inference import folder
from spansieve.inference.hub import download_folder, find_file
from spansieve.inference.recognizer import Recognizer
from spansieve.inference.tagger import read_tagger
from spansieve.training.corpus import read_corpus
from spansieve.training.request import make_request
from spansieve.training.start import Shared, start

__all__ = ["Recognizer", "load", "read", "train"]

Location = str | os.PathLike[str]


def load(model: Location, **options: Any) -> Recognizer:
    """Load a model folder, or a Hugging Face token classifier, from disk or by its Hub name.

    The options are `device`, `threads` and `precision`.
    """
    name, running = os.fspath(model), RunOptions.of(options)
    if find_file(name, folder.CONFIG) is None:
        tagger = read_tagger(name)
        from spansieve.nn.loading import recognizer_from_tagger

        return recognizer_from_tagger(tagger, running)
    path = download_folder(name, folder.FILES)
    stored = folder.read_model(path)
    from spansieve.nn.loading import recognizer_from_folder

    return recognizer_from_folder(path, stored, running)


def train(train: Any, dev: Any = None, *, out: Location, config: Location | None = None, **options: Any) -> Recognizer:
    """Train a model into the folder `out`, and return it.

    `train` and `dev` are whatever `read` takes. The options are those of `spansieve train --help`, with underscores;
    they take precedence over the TOML file `config`.
    """
    request = make_request(Path(out), None if config is None else Path(config), options)
    start(request, read_corpus(train, dev, request.reading), Shared())
    return load(Path(out).absolute(), **asdict(request.running))


def read(source: Any, **options: Any) -> Iterator[Document]:
    """Read labelled documents from a file, a folder or a list of records. The format is detected from the content.

    The options are the reading options of `spansieve check --help`, with underscores.
    """
    return formats.read(source, **options)
