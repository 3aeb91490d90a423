"""Exact algorithms on score arrays. Only what `__all__` lists, here and in those modules, is public."""

from spansieve.structures import chain, filtered, semi_markov
from spansieve.structures.selection import select

__all__ = ["chain", "filtered", "select", "semi_markov"]
