"""Cross-validation: each sentence is predicted by a model that did not see it, and the final model sees them all."""

import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.evaluation.calibration import Calibration
from spansieve.inference.pipeline import LoadedModel
from spansieve.models.loading import load_trained
from spansieve.text.splitter import Splitter
from spansieve.training.assessment import Assessment
from spansieve.training.cache import StudyCache
from spansieve.training.corpus import Corpus, for_own_labels, parts_of
from spansieve.training.job import TrainJob, check_alone
from spansieve.training.progress import Progress
from spansieve.training.run import run
from spansieve.training.run_folder import RunFolder

FOLDS_FOLDER = "unfinished-folds"


def run_with_folds(job: TrainJob, corpus: Corpus, record: dict[str, Any], cache: StudyCache) -> None:
    check_alone("--folds")
    assert job.recipe.folds is not None
    parts, work = [part for part, _ in parts_of(corpus.train, Splitter())], job.folder.path / FOLDS_FOLDER
    folds = [[parts[index] for index in fold] for fold in deal(parts, job.recipe.folds, job.recipe.seed)]
    if not job.options.resume or job.folder.record() is None:
        shutil.rmtree(work, ignore_errors=True)
    job.folder.begin(record, job.options.resume)
    assessment = out_of_fold(job, folds, work, cache)
    run(job, replace(corpus, dev=[]), record, cache, assessment)
    shutil.rmtree(work)


def deal(parts: Sequence[Document], count: int, seed: int) -> list[list[int]]:
    """The parts' indices in seeded folds, each with its share of those that have entities."""
    order = list(range(len(parts)))
    random.Random(seed).shuffle(order)
    order.sort(key=lambda index: not parts[index].entities)
    if (labelled := sum(bool(part.entities) for part in parts)) < count:
        raise InputError(f"--folds is {count}, but the data has only {labelled} parts with entities. Give fewer folds.")
    return [order[number::count] for number in range(count)]


def out_of_fold(job: TrainJob, folds: Sequence[Sequence[Document]], work: Path, cache: StudyCache) -> Assessment:
    """Train a model without each fold, and predict that fold. The predictions stay in `work`, for a resumed run."""
    progress, gold = Progress(job.options.quiet), [document for fold in folds for document in fold]
    predicted: list[Document] = []
    for number, held in enumerate(folds, 1):
        if not (path := work / f"{number}.jsonl").exists():
            progress.say(f"Fold {number} of {len(folds)}.")
            rest = Corpus([document for fold in folds if fold is not held for document in fold], [])
            model = fold_model(job, rest, work / str(number), cache)
            found = (Document(each.text, each.entities) for each in model.pipeline().annotate(held))
            formats.write(found, path)
            shutil.rmtree(work / str(number))
        predicted += formats.read(path, format="json")
    if job.init is not None:  # the data says nothing of the labels that only the old model has
        gold = for_own_labels(gold)
    return Assessment(gold, predicted)


def fold_model(job: TrainJob, corpus: Corpus, out: Path, cache: StudyCache) -> LoadedModel:
    """A fold's model, without calibration."""
    options = replace(job.options, resume=True, overwrite=False, quiet=True)
    job = replace(job, folder=RunFolder(out), options=options, recipe=replace(job.recipe, folds=None))
    out.mkdir(parents=True, exist_ok=True)
    if not job.folder.is_finished():
        run(job, corpus, job.record(corpus.fingerprint()), cache)
    model, _ = load_trained(out, job.hardware)
    return replace(model, config=replace(model.config, calibration=Calibration()))
