"""How `check`, `score` and `evaluate` show their results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spansieve.core.escaping import on_one_line

if TYPE_CHECKING:
    from spansieve.evaluation import Evaluation

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
HtmlFlag = Annotated[
    Path | None, typer.Option(help="Also write a page with the errors in context.", metavar="FILE", show_default=False)
]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows with the first column aligned left and the others right. An empty row is a blank line."""
    from rich.cells import cell_len

    rows = [[on_one_line(cell) for cell in row] for row in rows]
    widths = [max(cell_len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0]))]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=False)]
        print(
            "  ".join(
                gap + cell if index else cell + gap for index, (cell, gap) in enumerate(zip(row, gaps, strict=True))
            ).rstrip()
        )


def print_json(figures: Mapping[str, Any]) -> None:
    import json

    print(json.dumps(figures, indent=2))


def report_scores(
    evaluation: "Evaluation", other: "Evaluation | None", title: str, as_json: bool, html: Path | None, strict: bool
) -> None:
    figures = evaluation.to_dict(other) | {"repair": "discard" if strict else "conlleval"}
    if html is not None:
        evaluation.write_html(html, title=title, against=other)
    if as_json:
        print_json(figures)
    else:
        _print_scores(figures, strict)


def _print_scores(figures: Mapping[str, Any], strict: bool) -> None:
    def row(name: str, scores: Mapping[str, Any]) -> list[str]:
        counts = [f"{scores[key]:,}" for key in ("support", "predicted", "correct") if key in scores]
        return [name, *(f"{100 * scores[key]:.2f}" for key in ("precision", "recall", "f1")), *counts]

    def between(interval: Sequence[float] | None) -> str:
        if not interval:
            return ""
        return f" (95% interval {100 * interval[0]:.2f} to {100 * interval[1]:.2f}, resampling {figures['resampled']})"

    print_table(
        [
            ["", "precision", "recall", "F1", "gold", "predicted", "correct"],
            *(row(label, scores) for label, scores in figures["labels"].items()),
            [],
            row("exact, micro", figures),
            row("exact, macro", figures["macro"]),
            row("overlap", figures["overlap"]),
            row("boundary only", figures["boundary"]),
        ]
    )
    print(f"\nF1 {100 * figures['f1']:.2f}{between(figures['f1_interval'])}")
    if other := figures.get("comparison"):
        print(
            f"The other system: F1 {100 * other['other_f1']:.2f}. Difference {100 * other['difference']:+.2f}"
            f"{between(other['interval'])}, p = {other['p_value']:.4f} in a paired test."
        )
    print("Errors: " + ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in figures["errors"].items()))
    if strict:
        print("In files of tags, entities whose tags are ill-formed are left out (--strict).")
    else:
        print(
            "In files of tags, an I- that continues nothing opens an entity, as in conlleval; --strict leaves it out."
        )
