"""Span-based named entity recognition."""

from typing import TYPE_CHECKING, Any

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, SpansieveError

if TYPE_CHECKING:
    from spansieve.api import Recognizer, load, read, train

__all__ = ["Document", "Entity", "InputError", "Recognizer", "SpansieveError", "load", "read", "train"]


def __getattr__(name: str) -> Any:
    """Import the rest on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'spansieve' has no attribute {name!r}")
    from spansieve import api

    return getattr(api, name)
