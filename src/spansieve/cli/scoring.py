"""The commands that score a model or its predictions."""

from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.cli.reports import HtmlFlag, JsonFlag, report_scores
from spansieve.core.guard import check_output_file
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions


@with_flags("read_options", ReadOptions, "Reading")
@with_flags("hardware", HardwareOptions, "Hardware")
@with_flags("predict_options", PredictOptions, "Prediction")
def evaluate(
    model: ModelArgument,
    gold: Annotated[str, typer.Argument(help="Annotated data: a file, a folder, or - for standard input.")],
    read_options: dict[str, Any],
    hardware: dict[str, Any],
    predict_options: dict[str, Any],
    against: Annotated[
        str | None, typer.Option(help="Another model, to compare by a paired test.", metavar="MODEL")
    ] = None,
    as_json: JsonFlag = False,
    html: HtmlFlag = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
) -> None:
    """Score a model on annotated data."""
    from spansieve.formats import read_annotated

    check_output_file(html, [gold, predict_options.get("rules")], flag="--html")
    PredictOptions.of(predict_options)
    documents = read_annotated(gold, read_options)
    from spansieve.api import load
    from spansieve.storage.hub import Source
    from spansieve.storage.sources import model_files

    first = load(model, revision=revision, model_tags=model_tags, **hardware)
    second = None if against is None else load(against, **hardware)
    if html is not None:
        sources = [Source(model, revision, tags=model_tags), *([] if against is None else [Source(against)])]
        check_output_file(html, map(model_files, sources), flag="--html")
    evaluation = first.evaluate(documents, **predict_options)
    other = None if second is None else second.evaluate(documents, **predict_options)
    report_scores(evaluation, other, f"{model} on {gold}", as_json, html, read_options.get("strict", False))


@with_flags("read_options", ReadOptions, "Reading")
def score(
    gold: Annotated[str, typer.Argument(help="Annotated data. Alone: a file with gold and predicted tag columns.")],
    read_options: dict[str, Any],
    predicted: Annotated[str | None, typer.Argument(help="The same texts with predicted entities.")] = None,
    against: Annotated[
        str | None, typer.Option(help="Another system's predictions, to compare by a paired test.", metavar="FILE")
    ] = None,
    as_json: JsonFlag = False,
    html: HtmlFlag = None,
) -> None:
    """Score predictions from any system against gold data."""
    from spansieve import evaluation, formats

    check_output_file(html, [gold, predicted, against], flag="--html")
    truth, guesses, *others = formats.read_gold_and_predicted(gold, predicted, read_options, against)
    other = evaluation.score(truth, others[0]) if others else None
    title = gold if predicted is None else f"{predicted} against {gold}"
    report_scores(evaluation.score(truth, guesses), other, title, as_json, html, read_options.get("strict", False))
