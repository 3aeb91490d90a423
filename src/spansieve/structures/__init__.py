"""Exact algorithms on score arrays. Only what `__all__` lists, here and in those modules, is public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spansieve.structures import chain, filtered, nested, semi_markov  # noqa: F401
    from spansieve.structures.selection import select

__all__ = ["chain", "filtered", "select", "semi_markov"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import on first use: numba takes half a second, and the ready models do without it."""
        if name == "select":
            return import_module(f"{__name__}.selection").select
        if name not in (*__all__, "nested"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
