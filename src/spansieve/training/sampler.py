"""The order of batches. It depends on seed and epoch alone, so a checkpoint needs no position in the data."""

import random
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, chain, groupby, pairwise

_POOL_BATCHES = 32  # sorting all by length would make the same batches in every epoch


def epoch_batches(lengths: Sequence[int], size: int, seed: int, epoch: int) -> list[list[int]]:
    """Every index once, in batches of similar length."""
    shuffler = random.Random(f"{seed}/{epoch}")
    order = shuffler.sample(range(len(lengths)), len(lengths))
    pool_size = size * min(_POOL_BATCHES, max(2, len(order) // (4 * size)))
    batches = []
    for start in range(0, len(order), pool_size):
        pool = sorted(order[start : start + pool_size], key=lengths.__getitem__)
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    shuffler.shuffle(batches)
    return batches


def block_batches(sources: Sequence[int], size: int, seed: int, epoch: int) -> list[list[int]]:
    """As many batches, but neighbours with one source stay together if that moves a cut by under half a batch."""
    blocks = [list(block) for _, block in groupby(range(len(sources)), sources.__getitem__)]
    random.Random(f"{seed}/{epoch}").shuffle(blocks)
    order, edges = list(chain.from_iterable(blocks)), [0, *accumulate(map(len, blocks))]

    def moved(cut: int) -> int:
        after = bisect_left(edges, cut)
        edge = min(edges[after - 1 : after + 1], key=lambda edge: abs(edge - cut))
        return edge if 2 * abs(edge - cut) < size and edge < len(order) else cut

    cuts = [0, *map(moved, range(size, len(order), size)), len(order)]
    return [order[start:end] for start, end in pairwise(cuts)]
