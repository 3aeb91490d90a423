"""A study's figures: a panel for each corpus, and a line for each kind of run, averaged over seeds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path
from statistics import fmean

from spansieve.core.errors import InputError, import_extra
from spansieve.core.files import replacing
from spansieve.studies.results import Row, grouped, once_per_run, varying

logger = logging.getLogger(__name__)

Points = Iterator[tuple[float, float]]


@dataclass(frozen=True)
class Plot:
    title: str
    x: str
    y: str
    points: Callable[[Row], Points]
    along: str  # the choice that does not make a line of its own
    scales: tuple[str, str] = ("linear", "linear")


def _by_size(row: Row) -> Points:
    yield row.result["sentences"], 100 * row.scores.get("test", row.scores["dev"])["f1"]


def _by_epoch(row: Row) -> Points:
    return ((line["epoch"], 100 * line["dev_f1"]) for line in row.result["history"])


def _graph(part: str) -> Callable[[Row], Points]:
    return lambda row: ((size["updates"], size[part]) for size in row.graph_sizes)


_PLOTS = {
    "f1-by-size.png": Plot(
        "F1 by training size", "sentences", "F1 (test, else dev)", _by_size, "size", ("log", "linear")
    ),
    "learning-curves.png": Plot("Learning curves", "epoch", "dev F1", _by_epoch, "decoder"),
    "graph-nodes.png": Plot("Graph nodes", "updates", "a sentence", _graph("candidates"), "decoder", ("symlog",) * 2),
    "graph-edges.png": Plot("Graph edges", "updates", "a sentence", _graph("edges"), "decoder", ("symlog",) * 2),
}


def write_plots(rows: Sequence[Row], out: Path) -> dict[str, str]:
    """Return the file name and title of each plot that these results can fill."""
    try:
        import_extra("matplotlib", "plots", "Drawing the plots")
    except InputError as error:
        logger.warning(f"{error} and repeat the command. No run is made twice.")
        return {}
    return {name: plot.title for name, plot in _PLOTS.items() if _draw(plot, rows, out / name)}


def _draw(plot: Plot, rows: Sequence[Row], path: Path) -> bool:
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    rows = [row for row in (once_per_run(rows) if plot.along == "decoder" else rows) if any(plot.points(row))]
    if not rows or (plot.along == "size" and "size" not in varying(rows)):
        return False
    keys, panels = varying(rows, "corpus", plot.along), grouped(rows, ["corpus"])
    styles = cycle(product(("-", "--", ":", "-."), map(colormaps["tab10"], range(10))))
    style_of = dict(zip(grouped(rows, keys), styles, strict=False))
    figure = Figure(figsize=(4.5 * len(panels) + 4, max(4, 0.22 * len(style_of))), layout="constrained")
    figure.suptitle(plot.title)
    lines = {}
    for axes, (corpus, own) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        axes.set(xlabel=plot.x, ylabel=plot.y, xscale=plot.scales[0], yscale=plot.scales[1])
        axes.set_title(corpus, parse_math=False)
        for name, group in grouped(own, keys).items():
            values = defaultdict(list)
            for x, y in (point for row in group for point in plot.points(row)):
                values[x].append(y)
            xs, (dashes, colour) = sorted(values), style_of[name]
            (lines[name],) = axes.plot(xs, [fmean(values[x]) for x in xs], dashes, color=colour, marker=".")
        if plot.scales[1] == "symlog":
            axes.set(xlim=(0, None), ylim=(0, None))
    names = [name.replace("$", r"\$") for name in lines]
    figure.legend(lines.values(), names, loc="outside right center", fontsize="small", frameon=False)
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=90)
    return True
