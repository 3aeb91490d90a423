"""The public functions. Input is checked first, and torch is imported only when it is about to be used."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

from spansieve import evaluation, formats
from spansieve.core.document import Document
from spansieve.core.files import Location
from spansieve.formats import Data
from spansieve.inference.recognizer import Recognizer
from spansieve.models.loading import load_model
from spansieve.options.base import listing_options
from spansieve.options.keywords import HardwareKeywords, PretrainKeywords, ReadKeywords, TrainKeywords
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.spec import ModelOptions
from spansieve.options.training import FAST_ENCODER, PretrainOptions, Recipe, TrainOptions
from spansieve.storage.hub import ModelTags, Source, name_of
from spansieve.training.corpus import read_corpus
from spansieve.training.job import TrainJob, opened_job
from spansieve.training.run_folder import RunFolder
from spansieve.training.start import start

__all__ = ["Recognizer", "distill", "load", "pretrain", "read", "read_texts", "score", "train"]


@listing_options(HardwareOptions)
def load(
    model: Location, *, revision: str | None = None, model_tags: ModelTags = None, **options: Unpack[HardwareKeywords]
) -> Recognizer:
    """Load `model`: "en", "en-fast", or a model, export or Hugging Face token classifier, by folder or Hub name.

    `revision` is a branch, tag or commit on the Hub. `model_tags` names a token classifier's outputs, in order,
    where it calls them `LABEL_0` and so on.

        model = spansieve.load("en")
    """
    return Recognizer(load_model(Source(name_of(model), revision, tags=model_tags), HardwareOptions.of(options)))


@listing_options(Recipe, ModelOptions, TrainOptions, HardwareOptions, ReadOptions)
def train(
    train: Data,
    dev: Data | None = None,
    *,
    out: Location,
    config: Location | None = None,
    **options: Unpack[TrainKeywords],
) -> Recognizer:
    """Train a model into the folder `out`, and return it. Train one at a time in a process.

    `train` and `dev` are whatever `read` takes. The options win over those in the TOML file `config`.

        model = spansieve.train("train.jsonl", out="cnn-model", encoder="cnn", epochs=2)
    """
    with opened_job(folder := RunFolder(Path(out)), config, options) as job:
        job.protect_inputs(folder.path, folder.files, [train, dev, config])
        start(job, folder, read_corpus(train, dev, job.read_options, job.is_old()))
        return _result(job, folder)


@listing_options(Recipe, ModelOptions, TrainOptions, HardwareOptions, ReadOptions)
def distill(
    teacher: Location,
    *texts: Data,
    out: Location,
    gold: Data | None = None,
    dev: Data | None = None,
    config: Location | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[TrainKeywords],
) -> Recognizer:
    """Train a small model into the folder `out` on texts that `teacher` labels, and return it.

    `teacher`, `revision` and `model_tags` are as for `load`. Each of `texts` is a file, a folder or a list of strings.
    `gold` is labelled data to learn from as well. `dev` and `config` are as for `train`, but the default encoder is
    MiniLM-L6.

        student = spansieve.distill("en", "reports/", out="distilled", encoder="cnn", epochs=2)
    """
    from spansieve.training import distillation

    with opened_job(folder := RunFolder(Path(out)), config, options, encoder=FAST_ENCODER) as job:
        source = Source(name_of(teacher), revision, "teacher", model_tags)
        distillation.distill(job, folder, source, texts, gold, dev, config)
        return _result(job, folder)


@listing_options(PretrainOptions, HardwareOptions)
def pretrain(
    *corpora: Data,
    out: Location,
    partial: Sequence[Data] = (),
    exclude: Sequence[Data] = (),
    **options: Unpack[PretrainKeywords],
) -> Path:
    """Make a starter in the folder `out`, for `train(..., starter=out)`, and return that folder.

    Each of `corpora` is whatever `read` takes, and has types of its own. Those in `partial` label only some types, so
    their unmarked words with capitals count as unknown. No sentence that is in one of `exclude` is learnt from.

        spansieve.pretrain("train.jsonl", out="starter", encoder="sentence-transformers/all-MiniLM-L6-v2")
    """
    from spansieve.training.pretrain_job import pretrain

    partial, exclude = ([each] if isinstance(each, str | os.PathLike) else each for each in (partial, exclude))
    pretrain(corpora, partial, exclude, Path(out), options)
    return Path(out)


@listing_options(ReadOptions)
def read(source: Data, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read labelled documents from `source`: a file, a folder, or a list of paths or records. The format is detected.

    documents = list(spansieve.read("train.jsonl"))
    """
    return formats.read(source, **options)


@listing_options(ReadOptions)
def read_texts(*sources: Data, **options: Unpack[ReadKeywords]) -> Iterator[Document]:
    """Read documents to tag, as `predict` does. `sources` are PDF, Word, HTML, mail, text and tables, or folders.

    Any annotation is ignored, and every file is checked before this returns.

        found = list(model.annotate(spansieve.read_texts("reports/", "calls.csv", text_column="notes")))
    """
    return formats.read_texts(*sources, streams=False, **options)


@listing_options(ReadOptions)
def score(gold: Data, predicted: Data | None = None, **options: Unpack[ReadKeywords]) -> evaluation.Evaluation:
    """Score any system's predictions. `gold` and `predicted` are each whatever `read` takes.

    Without `predicted`, `gold` is a file with a column of gold tags and then one of predicted tags.

        print(spansieve.score("test.jsonl", model.annotate(spansieve.read("test.jsonl"))).f1)
    """
    return evaluation.score(*formats.read_gold_and_predicted(gold, predicted, options))


def _result(job: TrainJob, folder: RunFolder) -> Recognizer:
    return Recognizer(load_model(Source(str(folder.path.absolute())), job.hardware))
