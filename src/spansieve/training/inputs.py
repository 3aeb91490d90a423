"""What a run reads and writes, as the guard needs to know it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spansieve.core.guard import check_output
from spansieve.inference.journal import Journal
from spansieve.options.models import split_encoder
from spansieve.storage.hub import Source
from spansieve.training.job import TrainJob

TEACHER_FOLDER = "teacher"


def protect_inputs(job: TrainJob, data: Iterable[object], teacher: Source | None = None) -> None:
    """Refuse a run that would write over its data, its configuration or a model that it starts from."""
    out, written = job.folder.path, job.folder.files
    models = [job.init or split_encoder(job.recipe.encoder)[1]]
    if teacher is not None:
        models.append(teacher.name)
        written += Journal(out / TEACHER_FOLDER).files
    check_output(out, [*data, job.recipe.rules, *_files_of(models)], also=written, outside=teacher is not None)


def _files_of(models: Iterable[str | Path]) -> Iterator[Path]:
    for folder in (Path(model).expanduser() for model in models if model):
        if folder.is_dir():
            yield from (path for path in folder.iterdir() if path.is_file())
