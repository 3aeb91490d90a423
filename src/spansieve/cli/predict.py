import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import FOR_GOLD, ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError
from spansieve.core.escaping import for_terminal
from spansieve.core.guard import check_output, check_output_file
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.rules import Rules

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
_NOT_JSON_LINES = (".html", ".htm", ".xml", ".pdf", ".docx", ".xls", ".tsv", ".conll", ".iob", ".iob2", ".bio", ".ann")


@with_flags("read_options", ReadOptions, "Reading", without=FOR_GOLD)
@with_flags("hardware", HardwareOptions, "Hardware")
@with_flags("predict_options", PredictOptions, "Prediction")
def predict(
    model: ModelArgument,
    files: Annotated[
        list[str] | None, typer.Argument(help="Documents, text or tables, or folders of them; - is standard input.")
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text to tag. May be repeated.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write JSON Lines to this file. With a table's name, it is --table.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option(help="Write a row for each entity to this .csv, .xlsx or .parquet file.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue a stopped run with the same --out.")] = False,
    readings: Annotated[int | None, typer.Option(help="Add each document's best readings, up to this many.")] = None,
    highlight: Annotated[
        bool | None, typer.Option(help="Show entities in the text, not as JSON Lines. Default: on a terminal.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Processes to tag in. Default: one a core for a cnn on much text, else one."),
    ] = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    predict_options: dict[str, Any],
    hardware: dict[str, Any],
    read_options: dict[str, Any],
) -> None:
    """Find the entities in texts."""
    from spansieve import formats
    from spansieve.deploy.tagging import Tagging
    from spansieve.formats.writing import TABLE_SUFFIXES
    from spansieve.inference.pipeline import look_ahead_groups
    from spansieve.inference.rules import with_rules_read
    from spansieve.inference.saving import save_predictions, save_table
    from spansieve.models.loading import load_model
    from spansieve.storage.hub import Source
    from spansieve.storage.sources import fingerprint, model_files

    if not files and not text and sys.stdin.isatty():
        raise InputError("There is nothing to tag. Give files, --text TEXT, or - for standard input.")
    files = files or ([] if text else ["-"])
    if out is not None and str(out) in ("-", "/dev/stdout"):
        out, highlight = None, False
    inputs = [*files, predict_options.get("rules")]
    if out is not None and table is None and out.suffix.lower() in TABLE_SUFFIXES:
        out, table = None, out
    _check_outputs(out, table, inputs, resume)
    options = with_rules_read(PredictOptions.of(predict_options))
    if options.rules is not None:  # read once, whatever becomes of the file
        predict_options["rules"] = options.rules
    read = formats.read_texts(*files, streams=out is None and table is None, **read_options)
    documents = chain(map(Document, text or ()), read)
    source = Source(model, revision, tags=model_tags)  # shared, so that the fingerprint is of the loaded commit
    tagging = Tagging(source, HardwareOptions.of(hardware), predict_options, readings)
    loaded = load_model(source, tagging.hardware)
    for path in filter(None, (out, table)):
        check_output(path, model_files(source))
    results = tagging.documents(loaded, documents)  # lazy, but it checks the options against the model
    # Readings are found for one document at a time, so on standard output each comes as soon as it can.
    groups = look_ahead_groups(documents, 1 if readings is not None and out is None else options.look_ahead)
    tag = partial(tagging.lines, loaded, workers)
    if table is not None:
        save_table(groups, tag, table, out)
    elif out is not None and out.exists() and not out.is_file():  # a pipe or a device
        with out.open("wb") as file:
            file.writelines(chain.from_iterable(tag(groups)))
    elif out is not None:
        job = {name: getattr(options, name) for name in predict_options if name in ("threshold", "rules")}
        job = {name: value.digest() if isinstance(value, Rules) else value for name, value in job.items()}
        job = predict_options | job | {"precision": hardware.get("precision"), "readings": readings}
        save_predictions(groups, tag, out, {"model": fingerprint(source), "options": job}, resume)
    elif highlight or (highlight is None and readings is None and sys.stdout.isatty()):
        _show(results, loaded.config.labels)
    else:
        for lines in tag(groups):
            sys.stdout.buffer.writelines(lines)
            sys.stdout.buffer.flush()


def _check_outputs(out: Path | None, table: Path | None, inputs: list[Any], resume: bool) -> None:
    from spansieve.formats.writing import TABLE_SUFFIXES, check_table
    from spansieve.inference.saving import journal_of

    if resume and (out is None or table is not None):
        raise InputError("--resume continues the file that --out names. Give --out and no --table, or leave it out.")
    if table is not None:
        check_table(table, "--table")
        check_output_file(table, inputs, flag="--table", outside=True)
        if out is not None and out.resolve() == table.resolve():
            raise InputError(f"--out and --table are both {out}. Give each its own file.")
    if out is None:
        check_output("-", inputs, flag="The output")
        return
    check_output_file(out, inputs, also=journal_of(out).files, outside=True)
    suffix = Path(out.name.lower().removesuffix(".gz")).suffix
    if suffix in (*TABLE_SUFFIXES, *_NOT_JSON_LINES):
        raise InputError(
            f"--out is {out}, but would hold JSON Lines. Name it .jsonl; of that, `spansieve index` makes a page and "
            "`spansieve convert` another format. --table writes a row for each entity."
        )


def _show(documents: Iterable[Document], labels: tuple[str, ...]) -> None:
    from rich.console import Console

    console = Console(soft_wrap=True)
    for document in documents:
        console.print(highlighted(document, labels))


def highlighted(document: Document, labels: tuple[str, ...]) -> Any:
    """Mark entities as `[Oslo LOC 0.99]`. The brackets keep nested entities, and output without colour, readable."""
    from rich.text import Text

    opening: dict[int, list[Entity]] = defaultdict(list)
    for entity in sorted(document.entities, key=lambda entity: -entity.end):
        opening[entity.start].append(entity)
    edges = {0, len(document.text), *opening, *(entity.end for entity in document.entities)}
    shown = Text()
    inside: list[Entity] = []
    for start, end in pairwise(sorted(edges)):
        for entity in opening[start]:
            shown.append("[", _colour(entity, labels))
            inside.append(entity)
        shown.append(for_terminal(document.text[start:end]), f"bold {_colour(inside[-1], labels)}" if inside else "")
        for entity in reversed(inside):
            if entity.end == end:
                shown.append(f" {for_terminal(entity.label)} {entity.score:.2f}]", _colour(entity, labels))
        inside = [entity for entity in inside if entity.end > end]
    return shown


def _colour(entity: Entity, labels: tuple[str, ...]) -> str:
    return _COLOURS[(labels.index(entity.label) if entity.label in labels else len(labels)) % len(_COLOURS)]
