from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.cli.reports import print_table
from spansieve.options.reading import ReadOptions
from spansieve.options.workflows import SplitOptions


@with_flags("options", ReadOptions, "Reading")
@with_flags("options", SplitOptions, "Options")
def split(
    data: Annotated[list[str], typer.Argument(help="Labelled files or folders, in any mix of formats.")],
    out: Annotated[Path, typer.Option(help="The folder for train.jsonl, dev.jsonl and test.jsonl.")],
    *,
    options: dict[str, Any],
) -> None:
    """Divide data into training, dev and test sets, by document."""
    from spansieve.workflows.split import split

    parts = split(data[0] if len(data) == 1 else list(map(Path, data)), out=out, **options)
    counts = [Counter(entity.label for each in own for entity in each.entities) for own in parts.values()]
    by_label = [[label, *(f"{own[label]:,}" for own in counts)] for label in sorted(set().union(*counts))]
    print_table([["", *parts], ["documents", *(f"{len(own):,}" for own in parts.values())], *by_label])
