"""One run in its folder, from start to finish, in one process or several."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from torch import Tensor

from spansieve.core.document import Document
from spansieve.core.errors import InputError, SpansieveError
from spansieve.core.files import settled
from spansieve.models.loading import load_trained
from spansieve.storage.cards import quality_note
from spansieve.storage.config import ModelConfig, read_config
from spansieve.text.fitting import count_reachable
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter
from spansieve.text.windows import Passage
from spansieve.training.assessment import ENOUGH_ENTITIES
from spansieve.training.callbacks import BestWeights, Checkpoints, GraphSizes, Reporting
from spansieve.training.corpus import Corpus, entity_count, labels_of
from spansieve.training.distributed import Distributed, joined
from spansieve.training.first_weights import FirstWeights
from spansieve.training.fitting import TrainedModel, fit
from spansieve.training.folds import Folds, assess_by_probes
from spansieve.training.job import TrainJob
from spansieve.training.planning import TrainingPlan, make_plan
from spansieve.training.progress import Progress
from spansieve.training.run_folder import FOLDS, RunFolder

_VOTE_WEIGHTS = (0.25, 0.5, 1.0)  # tried in turn, while dev F1 rises


@dataclass
class StudyCache:
    """Work that the runs of a study need not repeat. Only the latest frozen encoder's vectors are kept."""

    splitters: dict[Hashable, Splitter] = field(default_factory=dict)
    encoder: Hashable = None
    vectors: dict[bool, dict[Passage, Tensor]] = field(default_factory=dict)

    def share(self, job: TrainJob, first: FirstWeights) -> None:
        encoder = _encoder_of(job, first.starter.checksum if first.starter else None)
        if job.recipe.freeze_encoder:
            first.vectors = self.vectors = self.vectors if encoder == self.encoder else {}
            self.encoder = encoder

    def vectors_of(self, job: TrainJob, config: ModelConfig) -> dict[Passage, Tensor]:
        """Give a cache for the model that the job has trained."""
        is_shared = job.recipe.freeze_encoder and self.encoder == _encoder_of(job, config.training.get("starter"))
        return self.vectors.setdefault(config.spec.wide_vectors, {}) if is_shared else {}


def _encoder_of(job: TrainJob, starter: int | None) -> Hashable:
    return job.recipe.encoder, job.recipe.init, job.hardware, starter


def run(job: TrainJob, corpus: Corpus, folder: RunFolder, record: Mapping[str, Any], cache: StudyCache | None) -> None:
    cache, seconds = cache or StudyCache(), 60 * job.options.checkpoint_minutes
    with joined(job.hardware) as (hardware, processes):
        progress = Progress(job.options.quiet or not processes.is_main_process)
        first = FirstWeights.load(job, labels_of(corpus.train), hardware)
        cache.share(job, first)
        saved = folder.saved_config() if job.is_old() else None
        if saved and job.recipe.freeze_encoder:  # its checkpoint lacks the encoder, whose starter may have changed
            first.encoder = load_trained(settled(folder.draft), job.hardware)[1].encoder
        plan = make_plan(job, corpus, first, saved, cache.splitters)
        _describe(plan, first, processes, progress)
        folds = Folds(plan, first, job.recipe.folds).required() if job.recipe.folds else None
        facts = {"request": record}  # so that --resume can compare, once the run has finished
        with running(job, folder, {**record, "resolved": None if job.is_old() else plan.resolved()}, processes):
            out_of_fold = assess_by_probes(plan, first, progress) if plan.is_measured_by_probes else None
            if folds is not None:
                out_of_fold = folds.assess(progress, folder.path / FOLDS, seconds)
            callbacks = (
                Checkpoints(folder, seconds, progress),
                Reporting(progress),
                BestWeights(folder, facts),
                GraphSizes(),
            )
            model = fit(
                plan.train, plan.dev, plan.config, plan.recipe, init=first, callbacks=callbacks, processes=processes
            )
            model = replace(model, assessment=out_of_fold) if out_of_fold else _with_votes(model, plan, processes)
            if processes.is_main_process:
                model.save(folder.path, facts)
    kept = "The probe" if plan.recipe.probe else f"The model of epoch {model.config.training['epoch']}"
    progress.say(f"Done in {progress.elapsed()}. {kept} is in {folder.path}.")
    progress.say(quality_note(read_config(folder.path)))


@contextmanager
def running(job: TrainJob, folder: RunFolder, record: Mapping[str, Any], processes: Distributed) -> Iterator[None]:
    """Mark the folder as an unfinished run's until the block has succeeded."""
    if any(other != record for other in processes.gather(record)):
        raise InputError("The processes were given different data or settings. Start each with the same command.")
    try:
        if processes.is_main_process:
            folder.begin(record, job.earlier is not None)
        processes.gather(None)
        if not all(processes.gather(folder.record() is not None)):
            raise InputError(f"--out is {folder.path}, which not every machine sees. Give a shared folder.")
        yield
        if processes.is_main_process:
            folder.finish()
        processes.gather(None)  # nobody loads the model before it is whole
    except OSError as error:
        raise SpansieveError(
            f"Cannot write to {folder.path}: {error}. What was saved before is whole. Make room, then add --resume."
        ) from error


def _describe(plan: TrainingPlan, first: FirstWeights, processes: Distributed, progress: Progress) -> None:
    config, recipe, device = plan.config, plan.recipe, first.hardware.device
    if origin := first.origin:
        progress.say(f"Starting from {origin}; --starter none leaves it out.")
    total, reachable = entity_count(plan.train), count_reachable(plan.train, config.splitter)
    progress.say(f"From raw text, {reachable:,} of {total:,} entities ({reachable / total:.1%}) stay reachable.")
    place = f"{device}, {processes.size} processes" if processes.size > 1 else device
    progress.say(
        f"Training {config.spec.model} on {recipe.encoder} ({place}): {config.training['sentences']:,} sentences, "
        f"{len(config.labels)} labels, {'as a probe' if recipe.probe else f'{recipe.epochs} epochs'}."
    )


def _with_votes(model: TrainedModel, plan: TrainingPlan, processes: Distributed) -> TrainedModel:
    """Give the model the weight of votes that is best on dev, if dev can tell and any helps."""
    if not plan.recipe.consistent or entity_count(_of_several_sentences(plan.dev, model)) < ENOUGH_ENTITIES:
        return model
    for weight in _VOTE_WEIGHTS:
        config = replace(model.config, spec=replace(model.config.spec, vote_weight=weight))
        voting = replace(model, config=config).assessed(plan.dev, processes)
        if voting.assessment and model.assessment and voting.assessment.evaluation.f1 <= model.assessment.evaluation.f1:
            break
        model = voting
    return model


def _of_several_sentences(documents: Sequence[Document], model: TrainedModel) -> list[Document]:
    return [each for each in documents if len(lay_out(each, model.config.splitter).sentences) > 1]
