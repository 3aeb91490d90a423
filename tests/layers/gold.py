"""Gold annotations for a random batch."""

import numpy as np
import torch


def random_entities(batch):
    """Per row, (start, end, label) that do not overlap; always the same ones for one batch."""
    _, _, widths, labels = batch.scores.shape
    rng, rows = np.random.default_rng([*batch.lengths, widths, labels]), []
    for length in batch.lengths.tolist():
        start, entities = 0, []
        while start < length:
            end = min(start + int(rng.integers(1, widths + 1)), length)
            if label := int(rng.integers(labels)):
                entities.append((start, end, label))
            start = end
        rows.append(entities)
    return rows


def dense_gold(rows, batch):
    gold = torch.zeros(batch.scores.shape[:3], dtype=torch.long)
    for row, entities in enumerate(rows):
        for start, end, label in entities:
            gold[row, start, end - start - 1] = label
    return gold
