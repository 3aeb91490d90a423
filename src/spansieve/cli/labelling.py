"""The commands that help to make and to correct labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, ModelTagsFlag, RevisionFlag, ToFlag, with_flags
from spansieve.cli.process import tidying_on_termination
from spansieve.core.escaping import on_one_line
from spansieve.options.jobs import FoldOptions, LabelOptions
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions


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


@with_flags("options", ReadOptions, "Reading", without=("rename", "skip_unlabelled", "trust_predictions"))
@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", PredictOptions, "Prediction")
def suggest(
    model: ModelArgument,
    texts: Annotated[list[str], typer.Argument(metavar="TEXT", help="Files or folders; - is standard input.")],
    count: Annotated[int, typer.Option(help="How many texts to choose.")] = 100,
    out: Annotated[Path, typer.Option(help="A file, a folder for brat, or - for standard output.")] = Path("-"),
    to: ToFlag = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
    exclude: Annotated[
        list[Path] | None, typer.Option(help="Labelled data, whose texts are skipped. May be repeated.")
    ] = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Choose the texts to label next, with the model's entities filled in."""
    from spansieve.workflows.suggest import suggest

    options |= {"revision": revision, "model_tags": model_tags}
    suggest(model, *texts, count=count, out=out, to=to, overwrite=overwrite, exclude=exclude, **options)


if TYPE_CHECKING:
    from spansieve.evaluation.suspects import Suspect


@with_flags("options", ReadOptions, "Reading")
@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", FoldOptions, "Without MODEL")
def audit(
    gold: Annotated[str, typer.Argument(help="Labelled data: a file, a folder, or - for standard input.")],
    model: Annotated[
        str | None, typer.Argument(help="A model that was not trained on it. Default: train one for each fold.")
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, help="How many to print. Default: 30, or all as JSON.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the suspects as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write them to a page.", metavar="FILE")] = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Rank the likely mistakes in labelled data. Nothing is changed."""
    from spansieve.formats import to_json
    from spansieve.workflows.audit import audit

    with tidying_on_termination():
        suspects = audit(gold, model, html=html, revision=revision, model_tags=model_tags, **options)
    if as_json:
        print(to_json({"suspects": [suspect.to_dict() for suspect in suspects[:count]]}, indent=2))
        return
    for suspect in (shown := suspects[: count or 30]):
        _show(suspect)
    more = " For more, give --count, --html or --json." if len(shown) < len(suspects) else ""
    print(f"{len(shown):,} of {len(suspects):,} suspects, the likeliest mistakes first.{more}")


def _show(suspect: "Suspect") -> None:
    from spansieve.evaluation.page import excerpt
    from spansieve.evaluation.suspects import as_mistake

    print(on_one_line(f"{suspect.place}: {suspect.kind.replace('_', ' ')} ({suspect.score:.1f})"))
    for side, entity in (("given:   ", suspect.given), ("proposed:", suspect.proposed)):
        text = entity and excerpt(as_mistake(suspect), entity)
        print(
            on_one_line(
                f"  {side} " + (f"{text.before}[{text.marked}|{text.label}]{text.after}" if text else "no entity")
            )
        )
    print()
