from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.spec import ModelOptions
from spansieve.options.training import Recipe, TrainOptions

DevFlag = Annotated[str | None, typer.Option(help="Data for choosing the best epoch. Default: a held-out share.")]
ConfigFlag = Annotated[Path | None, typer.Option(help="A TOML file of options. Flags take precedence.")]


@with_flags("options", ReadOptions, "Reading")
@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", TrainOptions, "Run")
@with_flags("options", ModelOptions, "Model")
@with_flags("options", Recipe, "Recipe")
def train(
    data: Annotated[
        list[str], typer.Argument(metavar="TRAIN", help="Labelled files or folders, in any mix of formats.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the model.")],
    dev: DevFlag = None,
    config: ConfigFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Train a model."""
    from spansieve import api

    api.train(data[0] if len(data) == 1 else list(map(Path, data)), dev, out=out, config=config, **options)
