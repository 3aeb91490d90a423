from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.cli.reports import HtmlFlag, JsonFlag, check_page_path, report_scores
from spansieve.options.reading import ReadOptions


@with_flags("reading", ReadOptions, "Reading")
def score(
    gold: Annotated[str, typer.Argument(help="Annotated data. Alone: a file with gold and predicted tag columns.")],
    reading: dict[str, Any],
    predicted: Annotated[str | None, typer.Argument(help="The same texts with predicted entities.")] = None,
    against: Annotated[
        str | None, typer.Option(help="Another system's predictions, to compare by a paired test.", metavar="FILE")
    ] = None,
    as_json: JsonFlag = False,
    html: HtmlFlag = None,
) -> None:
    """Score predictions from any system against gold data."""
    from spansieve import evaluation
    from spansieve.formats import read_annotated, read_tag_pair

    check_page_path(html, gold, predicted, against)
    if predicted is None:
        truth, guesses = read_tag_pair(gold, reading)
        other = None if against is None else evaluation.score(truth, read_tag_pair(against, reading)[1])
    else:
        truth, guesses = read_annotated(gold, reading), read_annotated(predicted, reading)
        other = None if against is None else evaluation.score(truth, read_annotated(against, reading))
    title = gold if predicted is None else f"{predicted} against {gold}"
    report_scores(evaluation.score(truth, guesses), other, title, as_json, html, reading.get("strict", False))
