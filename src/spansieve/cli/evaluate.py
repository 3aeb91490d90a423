from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, RevisionFlag, with_flags
from spansieve.cli.reports import HtmlFlag, JsonFlag, check_page_path, report_scores
from spansieve.options.prediction import PredictOptions, RunOptions
from spansieve.options.reading import ReadOptions


@with_flags("reading", ReadOptions, "Reading")
@with_flags("running", RunOptions, "Hardware")
@with_flags("predicting", PredictOptions, "Prediction")
def evaluate(
    model: ModelArgument,
    gold: Annotated[str, typer.Argument(help="Annotated data: a file, a folder, or - for standard input.")],
    reading: dict[str, Any],
    running: dict[str, Any],
    predicting: dict[str, Any],
    against: Annotated[
        str | None, typer.Option(help="Another model, to compare by a paired test.", metavar="MODEL")
    ] = None,
    as_json: JsonFlag = False,
    html: HtmlFlag = None,
    revision: RevisionFlag = None,
) -> None:
    """Score a model on annotated data."""
    from spansieve.formats import read_annotated

    check_page_path(html, gold)
    PredictOptions.of(predicting)
    documents = read_annotated(gold, reading)
    from spansieve.api import load

    first = load(model, revision=revision, **running)
    second = None if against is None else load(against, **running)
    evaluation = first.evaluate(documents, **predicting)
    other = None if second is None else second.evaluate(documents, **predicting)
    report_scores(evaluation, other, f"{model} on {gold}", as_json, html, reading.get("strict", False))
