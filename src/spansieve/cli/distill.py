from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, RevisionFlag, with_flags
from spansieve.cli.train import ConfigFlag, DevFlag
from spansieve.core.predict_options import RunOptions
from spansieve.core.read_options import ReadOptions
from spansieve.core.settings import FAST_ENCODER, Settings, TrainOptions


@with_flags("reading", ReadOptions, "Reading")
@with_flags("running", RunOptions, "Hardware")
@with_flags("settings", Settings, "Settings", encoder=FAST_ENCODER)
@with_flags("training", TrainOptions, "Run")
def distill(
    teacher: ModelArgument,
    text: Annotated[list[str], typer.Argument(help="Files or folders of text. Any labels in them are not read.")],
    out: Annotated[Path, typer.Option(help="The folder for the student.")],
    gold: Annotated[str | None, typer.Option(help="Labelled data to learn from as well.")] = None,
    dev: DevFlag = None,
    config: ConfigFlag = None,
    revision: RevisionFlag = None,
    **groups: dict[str, Any],
) -> None:
    """Train a small model on text that another model labels."""
    from spansieve import api

    options = {name: value for group in groups.values() for name, value in group.items()}
    api.distill(teacher, *text, out=out, gold=gold, dev=dev, config=config, revision=revision, **options)
