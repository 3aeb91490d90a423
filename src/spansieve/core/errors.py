"""Errors that are shown to people as one message, without a traceback."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

from spansieve.core.environment import install_command
from spansieve.core.escaping import for_terminal

_may_quote = ContextVar("may_quote", default=True)


class SpansieveError(Exception):
    """Work could not be finished. The message says why, and what is left."""

    def __str__(self) -> str:
        return for_terminal(super().__str__())  # it names users' files and labels


class InputError(SpansieveError, ValueError):
    """Bad input or usage. The message gives the place, the value and the remedy."""


class ConflictError(InputError):
    """What was to be changed has been changed by someone else since it was read."""


class NotFiniteError(SpansieveError):
    """A network gave NaN or infinity."""


def quote(value: object, limit: int = 80) -> str:
    """Show a user's value in a message: escaped, and short enough to read."""
    shown = repr(value) if _may_quote.get() else "(not shown)"
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


@contextmanager
def without_quotes() -> Iterator[None]:
    """Within this, messages give places but no values, which may be the very data that is to be masked."""
    token = _may_quote.set(False)
    try:
        yield
    except SpansieveError as error:
        raise error from None  # a library's error behind it may quote the data too
    finally:
        _may_quote.reset(token)


def suggest(value: object, known: Iterable[str]) -> str:
    """The remedy for an unknown name."""
    names = list(known)
    close = difflib.get_close_matches(str(value), names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{purpose} needs {module}. In spansieve's folder, run: {install_command(extra)}") from error
