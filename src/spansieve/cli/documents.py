"""The commands that list or mask what documents hold."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.cli.process import tidying_on_termination
from spansieve.core.escaping import for_terminal
from spansieve.options.jobs import IndexOptions
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.redaction import RedactOptions


@with_flags("options", ReadOptions, "Reading", without=("skip_unlabelled", "trust_predictions"))
@with_flags("options", IndexOptions, "Options")
def index(
    files: Annotated[list[str], typer.Argument(help="The output of predict, or labelled data; - is standard input.")],
    out: Annotated[
        Path, typer.Option(help="A .csv, .xlsx or .parquet table, an .html page, or - for CSV on standard output.")
    ] = Path("-"),
    *,
    options: dict[str, Any],
) -> None:
    """List the distinct entities, with their variants merged."""
    from spansieve.workflows.index import index

    with tidying_on_termination():
        entries = index(*files, out=out, **options)
    if str(out) != "-":
        mentions = sum(entry.mentions for entry in entries)
        print(
            f"{len(entries):,} entities, from {mentions:,} mentions, are in {for_terminal(str(out))}.", file=sys.stderr
        )


OutFlag = Annotated[Path, typer.Option(help="A file, a folder for several, or - for standard output.")]


@with_flags("options", ReadOptions, "Reading", without=("skip_unlabelled",))
@with_flags("options", HardwareOptions, "Hardware")
@with_flags("options", RedactOptions, "Masking")
def redact(
    model: ModelArgument,
    files: Annotated[
        list[str], typer.Argument(help="Documents, text or tables, or folders of them; - is standard input.")
    ],
    out: OutFlag = Path("-"),
    key: Annotated[
        Path | None, typer.Option(help="A file of pseudonyms, which hold across runs and which `restore` turns back.")
    ] = None,
    review: Annotated[Path | None, typer.Option(help="Write a page of the masks and the likeliest misses.")] = None,
    keep_file_names: Annotated[
        bool, typer.Option("--keep-file-names", help="Do not mask the names of files and folders.")
    ] = False,
    dev: Annotated[str | None, typer.Option(help="Labelled documents like these, for --recall.")] = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Mask names and identifiers. This is not anonymisation."""
    from spansieve.workflows.redact import redact

    options |= {"key": key, "review": review, "keep_file_names": keep_file_names, "dev": dev}
    with tidying_on_termination():
        result = redact(model, *files, out=out, revision=revision, model_tags=model_tags, **options)
    lines = [f"{result.masks:,} masks in {result.records:,} records, at the threshold {result.threshold:.3g}."]
    if result.left:
        left = ", ".join(f"{count:,} {label}" for label, count in result.left.most_common())
        lines.append(f"Found and left unmasked: {left}. --labels says what is masked.")
    if dev is not None:
        lines.append(
            f"On average over documents like those of --dev, at least {100 * options['recall']:g}% of names are wholly "
            "masked. Any one document may fare worse."
        )
    print(for_terminal("\n".join(lines)), file=sys.stderr)


@with_flags("options", ReadOptions, "Reading", without=("rename", "skip_unlabelled", "trust_predictions"))
def restore(
    files: Annotated[
        list[str], typer.Argument(help="Masked files, or any text that quotes them; - is standard input.")
    ],
    key: Annotated[Path, typer.Option(help="The file that `redact --key` kept.")],
    out: OutFlag = Path("-"),
    *,
    options: dict[str, Any],
) -> None:
    """Turn pseudonyms back into what they stand for."""
    from spansieve.workflows.redact import restore

    with tidying_on_termination():
        result = restore(*files, key=key, out=out, **options)
    print(f"{result.restored:,} pseudonyms are restored.", file=sys.stderr)
