from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import with_flags
from spansieve.core.errors import InputError, quote, suggest
from spansieve.core.tags import SCHEMES
from spansieve.options.reading import ReadOptions


@with_flags("reading", ReadOptions, "Reading")
def convert(
    source: Annotated[str, typer.Argument(metavar="IN", help="A file, a folder, or - for standard input.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A file, a folder for brat, or - for standard output.")],
    reading: dict[str, Any],
    to: Annotated[
        str | None, typer.Option(help="jsonl, conll, csv, label-studio or brat. Default: by the name of OUT.")
    ] = None,
    scheme: Annotated[
        str | None, typer.Option(help=f"The tags to write in conll or csv: {', '.join(SCHEMES)}. Default: iob2.")
    ] = None,
    keep_text: Annotated[
        bool, typer.Option("--keep-text", help="In conll, write each sentence's exact text as a comment.")
    ] = False,
) -> None:
    """Write data in another format, and say what that format cannot hold."""
    from spansieve.formats import read, writing

    documents = read(source, **reading)
    to = writing.writer_for(out) if to is None else to.lower()
    tags = {"bio": "iob2", "iobes": "bioes", "biluo": "bilou", "ioe": "ioe2"}.get(
        (scheme or "").lower(), (scheme or "iob2").lower()
    )
    for flag, value, known in (("--to", to, list(writing.WRITERS)), ("--scheme", tags, list(SCHEMES))):
        if value not in known:
            raise InputError(f"{flag} is {quote(value)}. {suggest(value, known)}")
    if (scheme and to not in ("conll", "csv")) or (keep_text and to != "conll"):
        raise InputError(
            f"{'--keep-text' if keep_text else '--scheme'} does not apply to {to}. Leave it out, or give --to conll."
        )
    if source != "-" and out.is_file() and out.samefile(source):
        raise InputError(f"{out}: this is the input too. Give the output another name.")
    writing.write(documents, writing.Target(out, tags, keep_text), to)
