from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.workflows import LabelOptions


@with_flags("options", ReadOptions, "Reading", without=("skip_unlabelled", "trust_predictions"))
@with_flags("options", HardwareOptions, "Hardware", threads="half of the cores")
@with_flags("options", LabelOptions, "Labelling")
def label(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT", help="Documents, or labelled data to correct.")],
    out: Annotated[Path, typer.Option(help="The JSON Lines file of the answers. The same command goes on with it.")],
    *,
    options: dict[str, Any],
) -> None:
    """Label passages in the browser, with a model that learns from each answer."""
    from spansieve.labelling.start import label

    label(*inputs, out=out, **options)
