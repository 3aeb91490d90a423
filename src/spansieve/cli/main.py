"""The entry point: the table of commands, and how errors become exit codes."""

import gc
import sys
from typing import Annotated

import typer

from spansieve.cli.command import Command
from spansieve.cli.data import check, convert, split
from spansieve.cli.deployment import export, predict_corpus, push, serve
from spansieve.cli.documents import index, redact, restore
from spansieve.cli.labelling import audit, label, suggest
from spansieve.cli.predict import predict
from spansieve.cli.process import printing, show_warnings
from spansieve.cli.scoring import evaluate, score
from spansieve.cli.training import distill, pretrain, study, train
from spansieve.core.errors import InputError, SpansieveError
from spansieve.core.escaping import for_terminal

COMMANDS = [
    predict,
    index,
    label,
    train,
    evaluate,
    score,
    check,
    convert,
    split,
    suggest,
    audit,
    redact,
    restore,
    export,
    distill,
    pretrain,
    serve,
    predict_corpus,
    push,
    study,
]
_INTERRUPTED = 130  # typer's exit code after Ctrl-C

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in COMMANDS:
    app.command(cls=Command)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from spansieve import __version__

        print(f"spansieve {__version__}")
        raise typer.Exit


@app.callback()
def spansieve(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Span-based named entity recognition."""


def main() -> None:
    gc.set_threshold(100_000)  # a corpus, or torch, is many objects that all stay: collecting took a fifth of the time
    show_warnings()
    try:
        with printing():
            app(windows_expand_args=False)  # `Command` expands the names of files, and leaves texts alone
    except SystemExit as stop:
        sys.exit(1 if stop.code == _INTERRUPTED else stop.code)
    except BrokenPipeError:  # the reader has gone, as after `| head`
        sys.exit(1)
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "transformers"):
            raise
        remedy = "Give a model's export, or install all of spansieve with `pip install .` in its folder."
        print(f"Error: This needs {error.name}. Without it, spansieve runs only exports. {remedy}", file=sys.stderr)
        sys.exit(2)
    except (SpansieveError, OSError) as error:
        print(for_terminal(f"Error: {error}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
