"""The commands that train models."""

from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.core.escaping import for_terminal
from spansieve.core.guard import check_output
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.spec import ModelOptions
from spansieve.options.training import FAST_ENCODER, PretrainOptions, Recipe, TrainOptions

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


@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", PretrainOptions, "Starter")
def pretrain(
    corpora: Annotated[list[str], typer.Argument(metavar="CORPUS", help="Labelled data, each with its own types.")],
    out: Annotated[Path, typer.Option(help="The folder for the starter.")],
    partial: Annotated[
        list[str] | None, typer.Option(help="A further corpus that labels only some types. May be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A file or folder whose sentences are left out. May be repeated.")
    ] = None,
    *,
    options: dict[str, Any],
) -> None:
    """Make a starter for `train` from many corpora."""
    from spansieve import api

    api.pretrain(*corpora, out=out, partial=partial or (), exclude=exclude or (), **options)


_WRITTEN = ("results.csv", "results.md", "runs.jsonl", "differences.csv")


@with_flags("hardware", HardwareOptions, "Hardware")
def study(
    plan: Annotated[Path, typer.Argument(help="A TOML file with the corpora and the grid.")],
    out: Annotated[Path, typer.Option(help="The folder for the results. A stopped study resumes from it.")],
    data: Annotated[Path | None, typer.Option(help="Where the plan's files are. Default: beside the plan.")] = None,
    keep_models: Annotated[bool, typer.Option("--keep-models", help="Keep each run's model.")] = False,
    *,
    hardware: dict[str, Any],
) -> None:
    """Train a grid of models, and write tables and plots."""
    from spansieve.studies.plan import read_plan

    HardwareOptions.of(hardware)
    runs = read_plan(plan, data)
    datasets = {run.dataset.name: run.dataset for run in runs}.values()
    files = {document.source for each in datasets for document in (*each.train, *each.dev, *each.test)}
    check_output(out, [plan, *files], also=[out / name for name in _WRITTEN])

    from spansieve.studies.measuring import Measurer
    from spansieve.studies.running import run_study

    run_study(runs, out, Measurer(out / "models", hardware, keep_models))
    print(for_terminal(str(out / "results.md")))
