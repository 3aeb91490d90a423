"""The commands that check, convert and divide labelled data."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spansieve.cli.flags import ToFlag, with_flags
from spansieve.cli.process import tidying_on_termination
from spansieve.cli.reports import JsonFlag, print_json, print_table
from spansieve.core.escaping import on_one_line
from spansieve.core.tags import SCHEMES
from spansieve.options.jobs import SplitOptions
from spansieve.options.reading import ReadOptions

if TYPE_CHECKING:
    from spansieve.formats import Report

EXAMPLES = 5


@with_flags("read_options", ReadOptions, "Reading")
def check(
    file: Annotated[str, typer.Argument(help="Annotated data: a file, a folder, or - for standard input.")],
    read_options: dict[str, Any],
    others: Annotated[
        list[str] | None, typer.Argument(help="Other splits, to search for sentences that they share with it.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help=f"List every problem, not {EXAMPLES} of a kind.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how a file is read, and what is doubtful in it."""
    from spansieve.formats import check_file

    report = check_file(file, read_options, others or ())
    if as_json:
        print_json(report.to_dict())
    else:
        _print_counts(report)
        _print_problems(report, None if everything else EXAMPLES)


def _print_counts(report: "Report") -> None:
    figures, total = report.to_dict(), report.labels.total()
    print(on_one_line(f"Read as {'; '.join(report.read_as) or 'nothing'}."))
    print_table([[name, f"{figures[name]:,}"] for name in ("documents", "sentences", "words", "entities")])
    if total:
        print()
        rows = [[label, f"{count:,}", report.examples[label][:40]] for label, count in report.labels.most_common()]
        print_table([["label", "entities", "commonest"], *rows])
        widths = sorted(report.widths.elements())
        shares = ", ".join(f"{share}% within {widths[(total * share - 1) // 100]}" for share in (50, 90, 99))
        print(f"\nWords in an entity: {shares}; the widest has {widths[-1]}.")


def _print_problems(report: "Report", limit: int | None) -> None:
    if not report.problems:
        print("\nNo problems.")
    for kind, problems in report.by_kind().items():
        print(f"\n{kind}: {len(problems):,}")
        for problem in problems[:limit]:
            print(on_one_line(f"  {problem}"))
        if limit is not None and len(problems) > limit:
            print(f"  and {len(problems) - limit:,} more, which --all lists.")


@with_flags("read_options", ReadOptions, "Reading")
def convert(
    source: Annotated[str, typer.Argument(metavar="IN", help="A file, a folder, or - for standard input.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A file, a folder for brat, or - for standard output.")],
    read_options: dict[str, Any],
    to: ToFlag = None,
    scheme: Annotated[
        str | None, typer.Option(help=f"The tags to write in conll or csv: {', '.join(SCHEMES)}. Default: iob2.")
    ] = None,
    keep_text: Annotated[
        bool, typer.Option("--keep-text", help="In conll, write each sentence's exact text as a comment.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
) -> None:
    """Write data in another format, and say what that format cannot hold."""
    from spansieve.formats import read, write

    with tidying_on_termination():
        write(read(source, **read_options), out, to=to, scheme=scheme, keep_text=keep_text, overwrite=overwrite)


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
