from typing import TYPE_CHECKING, Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.cli.reports import JsonFlag, print_json, print_table
from spansieve.core.escaping import on_one_line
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
