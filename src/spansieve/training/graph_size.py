"""How much gets through the sieve."""

from collections.abc import Sequence

import numpy as np

from spansieve.inference.decoders.base import Integers
from spansieve.models.network import Network
from spansieve.structures import filtered
from spansieve.text.batches import make_batch
from spansieve.training.examples import Example

_PROBE_SENTENCES = 8


def graph_size(network: Network, examples: Sequence[Example]) -> dict[str, float]:
    """Mean words, candidates and edges, always on the same few training sentences. Empty for a model with no filter."""
    if "local" not in network.head.decoded:
        return {}
    probe = examples[:: max(1, len(examples) // _PROBE_SENTENCES)][:_PROBE_SENTENCES]
    batch = make_batch([example.passage for example in probe])
    offsets, spans, _ = filtered.sieve(network.eval().scores(batch)["local"], batch.lengths)
    edges = sum(count_edges(own) for own in np.split(spans, offsets[1:-1]))
    return {"words": float(batch.lengths.mean()), "candidates": len(spans) / len(probe), "edges": edges / len(probe)}


def count_edges(spans: Integers) -> int:
    """Edges between candidates: a candidate follows those that end after the latest start wholly before it."""
    starts, ends = spans[np.argsort(spans[:, 1])].T
    before = np.searchsorted(ends, starts, side="right")
    latest_start = np.concatenate([[-1], np.maximum.accumulate(starts)])[before]
    return int((before - np.searchsorted(ends, latest_start, side="right")).sum())
