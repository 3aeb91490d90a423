"""A study's results as CSV and Markdown."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev

from spansieve.core.escaping import for_markdown, markdown_table
from spansieve.core.files import write_text
from spansieve.evaluation.resampling import mean_interval
from spansieve.formats import csv_line
from spansieve.studies.differences import Difference, differences
from spansieve.studies.plan import dev_f1
from spansieve.studies.plots import write_plots
from spansieve.studies.results import Result, Row, grouped, once_per_run, rows_of, trials_of, varying

_SPLITS = ("test", "dev")
_FIGURES = ("precision", "recall", "f1")
_TIMES = ("scoring_ms", "decoding_ms")
_GRAPHS = {
    "Gold that passes": ("dev", "gold_passed"),
    "With a choice, in training": ("train", "with_choice"),
    "With a choice": ("dev", "with_choice"),
    "F1 of the best paths": ("dev", "f1_at_best"),
    "F1 by the filter's odds": ("dev", "f1_by_odds"),
}


def write_report(results: Sequence[Result], planned: int, out: Path) -> None:
    if not results:
        return
    trials = trials_of(results)
    rows = rows_of([best for best, *_ in trials])
    if compared := list(differences(rows)):
        lines = [Difference._fields, *((*each[:4], *(round(100 * end, 2) for end in each[4:])) for each in compared)]
        write_text(out / "differences.csv", "".join(csv_line(list(line)) for line in lines))
    else:
        (out / "differences.csv").unlink(missing_ok=True)  # that of an earlier plan would pass for this one's
    write_text(out / "results.csv", "".join(_csv(rows)))
    plots = write_plots(rows, out)
    parts = [
        "# Results",
        f"{len(results)} of {planned} runs are finished. F1 is exact-match, in percent. With several seeds, a cell "
        "gives the mean ± the standard deviation (the number of seeds). Dev F1 also chose each run's epoch.",
        *_f1_tables(rows),
        *_difference_table(compared),
        *_tuning_table(trials),
        *_graph_table(rows),
        *_speed_table(rows),
        *_disagreements(rows),
        *(["## Plots"] if plots else []),
        *(f"![{title}]({name})" for name, title in plots.items()),
    ]
    write_text(out / "results.md", "\n\n".join(parts) + "\n")


def _csv(rows: Sequence[Row]) -> Iterator[str]:
    figures = [(split, figure) for split in _SPLITS for figure in _FIGURES]
    yield csv_line([*rows[0].choices, *map("_".join, figures), *_TIMES, "epochs_run", "training_seconds"])
    for row in rows:
        measured = [row.scores.get(split, {}).get(figure) for split, figure in figures]
        measured += [row.scores.get(name) for name in _TIMES]
        last = (row.result["history"] or [{"epoch": 0, "seconds": None}])[-1]  # a probe has no epochs
        cells = [*row.choices.values(), *(each and round(each, 4) for each in measured), last["epoch"], last["seconds"]]
        yield csv_line(["" if cell is None else cell for cell in cells])


def _f1_tables(rows: Sequence[Row]) -> Iterator[str]:
    for split in _SPLITS:
        if scored := [row for row in rows if split in row.scores]:
            yield f"## {split.capitalize()} F1"
            across = next((key for key in ("size", "span") if key in varying(scored)), None)
            if across is None:
                yield _pivot(scored, "corpus", split)
                continue
            for corpus, own in grouped(scored, ["corpus"]).items():
                yield f"### {for_markdown(corpus)}, by {across}"
                yield _pivot(own, across, split)


def _pivot(rows: Sequence[Row], across: str, split: str) -> str:
    columns = list(dict.fromkeys(row.choices[across] for row in rows))
    if across == "size":
        columns.sort(key=lambda size: size or math.inf)
    lines = [
        [for_markdown(name)]
        + [_spread([100 * row.scores[split]["f1"] for row in own if row.choices[across] == each]) for each in columns]
        for name, own in grouped(rows, varying(rows, across)).items()
    ]
    unset = "all" if across == "size" else "not set"
    return markdown_table(["", *(for_markdown(str(column or unset)) for column in columns)], lines)


def _spread(values: Sequence[float]) -> str:
    if len(values) < 2:
        return f"{values[0]:.1f}" if values else ""
    return f"{fmean(values):.1f} ± {stdev(values):.1f} ({len(values)})"


def _difference_table(compared: Sequence[Difference]) -> Iterator[str]:
    if not compared:
        return
    yield "## Differences in test F1"
    yield "The 95% interval covers the choice of seeds and of test texts. `differences.csv` has every pair."
    first = {each.data: each.against for each in reversed(compared)}
    lines = [
        [*map(for_markdown, each[:3]), f"{100 * each.mean:+.1f} ({100 * each.low:+.1f} to {100 * each.high:+.1f})"]
        for each in compared
        if each.against == first[each.data]
    ]
    yield markdown_table(["Data", "", "Against", "Difference"], lines)


def _tuning_table(trials: Sequence[Sequence[Result]]) -> Iterator[str]:
    if not (tried := [result for group in trials if len(group) > 1 for result in group]):
        return
    yield "## Tuning"
    yield "The first trial of each kind is the best on dev, and the tables above use its settings."
    rows = once_per_run(rows_of(tried))
    keys = varying(rows, "decoder")
    lines = [
        [
            for_markdown(row.name(keys)),
            for_markdown(", ".join(f"{name}={value}" for name, value in row.result["tuned"].items())),
            f"{100 * dev_f1(row.result):.1f}",
        ]
        for row in rows
    ]
    yield markdown_table(["", "Trial", "Dev F1"], lines)


def _graph_table(rows: Sequence[Row]) -> Iterator[str]:
    if not (filtered := [row for row in rows if row.result.get("graphs")]):
        return
    yield "## What the graphs hold"
    yield (
        "In percent, on dev unless stated. A graph offers a choice if two of its candidates overlap. Size is in "
        "candidates for 100 words, on a few training sentences at the end, with its 95% interval over the seeds."
    )
    lines = [
        [for_markdown(name)]
        + [f"{100 * fmean(row.result['graphs'][split][key] for row in own):.1f}" for split, key in _GRAPHS.values()]
        + [f"{100 * fmean(row.scores['dev']['f1'] for row in own):.1f}", _graph_size(own)]
        for name, own in grouped(filtered, varying(filtered)).items()
    ]
    yield markdown_table(["", *_GRAPHS, "F1 as decoded", "Size"], lines)


def _graph_size(rows: Sequence[Row]) -> str:
    last = [sizes[-1] for row in rows if (sizes := row.graph_sizes)]
    return _percent([size["candidates"] / size["words"] for size in last], most=math.inf)


def _speed_table(rows: Sequence[Row]) -> Iterator[str]:
    if not (timed := [row for row in rows if _TIMES[0] in row.scores]):
        return
    yield "## Speed"
    yield (
        "Means, geometric for times, with 95% intervals over the seeds. Scoring and decoding are of one dev sentence, "
        "in batches. Scoring includes the encoder, decoding the marginals, and an epoch its evaluation."
    )
    lines = []
    for name, own in grouped(timed, varying(timed)).items():
        histories = [row.result["history"] for row in own if row.result["history"]]  # a probe has no epochs
        times = (
            [row.scores["scoring_ms"] for row in own],
            [1000 * row.scores["decoding_ms"] for row in own],
            [history[-1]["seconds"] / history[-1]["epoch"] for history in histories],
        )
        first_f1 = _percent([history[0]["dev_f1"] for history in histories])
        lines.append([for_markdown(name), *map(_geometric, times), first_f1])
    yield markdown_table(["", "Scoring, ms", "Decoding, µs", "An epoch, s", "Dev F1 logged after one epoch"], lines)


def _percent(shares: Sequence[float], most: float = 1) -> str:
    if len(shares) < 2:
        return f"{100 * shares[0]:.1f}" if shares else ""
    mean, low, high = (100 * min(max(end, 0), most) for end in mean_interval(shares))
    return f"{mean:.1f} ({low:.1f} to {high:.1f})"


def _geometric(values: Sequence[float]) -> str:
    if len(values) < 2 or not all(values):  # zero has no logarithm
        return ", ".join(f"{value:.3g}" for value in values)
    mean, low, high = map(math.exp, mean_interval(list(map(math.log, values))))
    return f"{mean:.3g} ({low:.3g} to {high:.3g})"


def _disagreements(rows: Sequence[Row]) -> Iterator[str]:
    local = [row for row in once_per_run(rows) if row.result.get("disagreements")]
    if not local:
        return
    yield "## Where greedy, sum and mean disagree"
    keys = [*varying(rows, "decoder", "model"), *(["seed"] if "seed" in rows[0].choices else [])]
    for row in local:
        found = row.result["disagreements"]
        yield f"### {for_markdown(row.name(keys))}: {found['count']} of {found['sentences']} dev sentences"
        for example in found["examples"][:3]:
            yield f"> {for_markdown(example['text'])}"
            yield "\n".join(
                f"- {name}: " + "; ".join(f"{for_markdown(text)} ({for_markdown(label)})" for text, label in entities)
                for name, entities in example["entities"].items()
            )
