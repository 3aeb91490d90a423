"""Span-based named entity recognition."""

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, SpansieveError

__all__ = ["Document", "Entity", "InputError", "SpansieveError"]
