"""The k best solutions of any dynamic programme whose best scores are already known."""

import heapq
import itertools
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

import numpy as np

from spansieve.structures._arrays import Floats

Node = TypeVar("Node", bound=Hashable)
Item = TypeVar("Item")


def best_solutions(
    root: Node,
    options: Callable[[Node], Floats],
    follow: Callable[[Node, int], tuple[Item | None, tuple[Node, ...]]],
    k: int,
) -> list[tuple[list[Item], float]]:
    """Solutions of finite score as (items, score), best first. Items come in the reverse of the order of picking.

    `options(node)` gives the best score that each option of a node can reach. `follow(node, option)` gives the item
    that an option picks, if any, and the nodes that it leaves to solve. Each solution must arise in one way only.

    Every solution but the best is an earlier one up to some node, then that node's next option, then best options to
    the end. So each costs one walk, however many solutions tie.
    """
    if k < 0:
        raise ValueError(f"k: expected 0 or more, received {k}")

    @cache
    def ranking(node: Node) -> list[tuple[int, float]]:
        scores = options(node)
        order = np.argsort(-scores, kind="stable")[:k].tolist()
        return [(option, float(scores[option])) for option in order if np.isfinite(scores[option])]

    if not ranking(root):
        return []
    solutions: list[tuple[list[Item], float]] = []
    arrival = itertools.count()
    # Nodes to solve and items picked are linked lists of (head, rest), so that detours share them.
    detours: list[tuple[float, int, int, Any, Any]] = [(-ranking(root)[0][1], next(arrival), 0, (root, None), None)]
    while detours and len(solutions) < k:
        cost, _, rank, unsolved, picked = heapq.heappop(detours)
        while unsolved and (choices := ranking(unsolved[0])):
            if rank + 1 < len(choices):
                regret = choices[rank][1] - choices[rank + 1][1]
                heapq.heappush(detours, (cost + regret, next(arrival), rank + 1, unsolved, picked))
            node, unsolved = unsolved
            item, children = follow(node, choices[rank][0])
            if item is not None:
                picked = (item, picked)
            for child in children:
                unsolved = (child, unsolved)
            rank = 0
        if unsolved:  # a dead end, which only NaN or +inf can make
            continue
        items = []
        while picked:
            item, picked = picked
            items.append(item)
        solutions.append((items, -cost))
    return solutions
