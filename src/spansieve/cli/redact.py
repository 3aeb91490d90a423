import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.cli.process import tidying_on_termination
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.workflows import RedactOptions


@with_flags("options", ReadOptions, "Reading", without=("skip_unlabelled",))
@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", RedactOptions, "Masking")
def redact(
    model: ModelArgument,
    files: Annotated[list[str], typer.Argument(help="Text, JSON Lines or tables, or folders; - is standard input.")],
    out: Annotated[Path, typer.Option(help="A file, a folder for several, or - for standard output.")] = Path("-"),
    dev: Annotated[str | None, typer.Option(help="Labelled documents like these, for --recall.")] = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Mask the words that may lie in an entity. This is not anonymisation."""
    from spansieve.workflows.redact import redact

    with tidying_on_termination():
        result = redact(model, *files, out=out, dev=dev, revision=revision, model_tags=model_tags, **options)
    print(
        f"{result.masks:,} masks in {result.records:,} texts, at the threshold {result.threshold:.3g}.", file=sys.stderr
    )
    if dev is not None:
        print(
            f"On average over documents like those of --dev, at least {100 * options['recall']:g}% of names are wholly "
            "masked. Any one document may fare worse.",
            file=sys.stderr,
        )
