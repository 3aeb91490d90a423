"""Exact algorithms on score arrays. docs/layers.md says which of them are public."""

from spansieve.structures import chain, filtered, nested, semi_markov
from spansieve.structures.selection import select

__all__ = ["chain", "filtered", "nested", "select", "semi_markov"]
