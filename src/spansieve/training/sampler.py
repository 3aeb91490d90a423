"""The order of batches. It depends on seed and epoch alone, so a checkpoint needs no position in the data."""

import random
from collections.abc import Sequence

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
