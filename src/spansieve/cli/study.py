from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.core.escaping import for_terminal
from spansieve.core.guard import check_output
from spansieve.options.prediction import HardwareOptions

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
    check_output(
        out, [plan, *files], also=[out / "results.csv", out / "results.md", out / "runs.jsonl", out / "differences.csv"]
    )

    from spansieve.studies.measuring import Measurer
    from spansieve.studies.running import run_study

    run_study(runs, out, Measurer(out / "models", hardware, keep_models))
    print(for_terminal(str(out / "results.md")))
