from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.cli.train import ConfigFlag, DevFlag
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.spec import ModelOptions
from spansieve.options.training import FAST_ENCODER, Recipe, TrainOptions


@with_flags("options", ReadOptions, "Reading")
@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", TrainOptions, "Run")
@with_flags("options", ModelOptions, "Model")
@with_flags("options", Recipe, "Recipe", encoder=FAST_ENCODER)
def distill(
    teacher: ModelArgument,
    text: Annotated[list[str], typer.Argument(help="Files or folders of text. Any labels in them are not read.")],
    out: Annotated[Path, typer.Option(help="The folder for the student.")],
    gold: Annotated[str | None, typer.Option(help="Labelled data to learn from as well.")] = None,
    dev: DevFlag = None,
    config: ConfigFlag = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Train a small model on text that another model labels."""
    from spansieve import api

    api.distill(
        teacher, *text, out=out, gold=gold, dev=dev, config=config, revision=revision, model_tags=model_tags, **options
    )
