"""One run from start to finish, in one process or several."""

from collections.abc import Callable
from typing import Any

from spansieve.core.errors import InputError, SpansieveError
from spansieve.models.hardware import choose_hardware
from spansieve.storage.cards import quality_note
from spansieve.storage.config import read_config
from spansieve.training.assessment import Assessment
from spansieve.training.best_model import BestModelSaver
from spansieve.training.cache import StudyCache
from spansieve.training.corpus import Corpus
from spansieve.training.distributed import Distributed, joined
from spansieve.training.job import TrainJob
from spansieve.training.loop import Loop
from spansieve.training.preparation import prepare
from spansieve.training.progress import Progress, duration


def run(
    job: TrainJob, corpus: Corpus, record: dict[str, Any], cache: StudyCache, out_of_fold: Assessment | None = None
) -> None:
    out, hardware = job.folder.path, choose_hardware(job.hardware)
    with joined(hardware.device) as processes:
        progress = Progress(job.options.quiet or not processes.is_main_process)
        setup = prepare(job, corpus, hardware, progress, cache)
        place = f"{hardware.device}, {processes.size} processes" if processes.size > 1 else hardware.device
        progress.say(
            f"Training {job.model.model} on {job.recipe.encoder} ({place}): {setup.config.training['sentences']:,} "
            f"sentences, {len(setup.config.labels)} labels, {setup.recipe.epochs} epochs."
        )
        saver = BestModelSaver(setup, record, out, processes, out_of_fold)
        history = fit(job, Loop(setup, saver, job.folder, progress, processes), record, processes, saver.fit_votes)
    config = read_config(out)
    progress.say(
        f"Done in {duration(history[-1]['seconds'])}. The model of epoch {config.training['epoch']} is in {out}."
    )
    progress.say(quality_note(config))


def fit(
    job: TrainJob, loop: Loop, record: dict[str, Any], processes: Distributed, then: Callable[[], None] = lambda: None
) -> list[dict[str, Any]]:
    """Run the loop in the job's folder, and `then` before the run counts as finished. Return its metrics."""
    try:
        _begin(job, record, processes)
        history = loop.run(60 * job.options.checkpoint_minutes)
        then()
        if processes.is_main_process:
            job.folder.finish()
        processes.gather(None)  # nobody loads the model before it is whole
    except OSError as error:
        raise SpansieveError(
            f"Cannot write to {job.folder.path}: {error}. What was saved before is whole. Make room, then add --resume."
        ) from error
    return history


def _begin(job: TrainJob, record: dict[str, Any], processes: Distributed) -> None:
    if any(other != record for other in processes.gather(record)):
        raise InputError("The processes were given different data or settings. Start each with the same command.")
    if processes.is_main_process:
        job.folder.begin(record, job.options.resume)
    processes.gather(None)
    if not all(processes.gather(job.folder.record() is not None)):
        raise InputError(f"--out is {job.folder.path}, which not every machine sees. Give a shared folder.")
