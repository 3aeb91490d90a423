from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spansieve.cli.flags import ModelTagsFlag, RevisionFlag, with_flags
from spansieve.cli.process import tidying_on_termination
from spansieve.core.escaping import on_one_line
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.workflows import FoldOptions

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
