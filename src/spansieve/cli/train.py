from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.core.predict_options import RunOptions
from spansieve.core.read_options import ReadOptions
from spansieve.core.settings import Settings, TrainOptions

DevFlag = Annotated[str | None, typer.Option(help="Data for choosing the best epoch. Default: a held-out share.")]
ConfigFlag = Annotated[Path | None, typer.Option(help="A TOML file of options. Flags take precedence.")]


@with_flags("reading", ReadOptions, "Reading")
@with_flags("running", RunOptions, "Hardware")
@with_flags("settings", Settings, "Settings")
@with_flags("training", TrainOptions, "Run")
def train(
    data: Annotated[str, typer.Argument(metavar="TRAIN", help="Labelled data, in any supported format.")],
    out: Annotated[Path, typer.Option(help="The folder for the model.")],
    dev: DevFlag = None,
    config: ConfigFlag = None,
    **groups: dict[str, Any],
) -> None:
    """Train a model."""
    from spansieve import api

    api.train(data, dev, out=out, config=config, **{name: v for group in groups.values() for name, v in group.items()})
