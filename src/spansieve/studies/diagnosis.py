"""What the graphs of a Filtered Semi-CRF hold, and how much any choice of a path could gain."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spansieve.core.document import Document
from spansieve.inference.decoders.base import Floats, Integers, index_of
from spansieve.inference.pipeline import LoadedModel
from spansieve.structures import filtered
from spansieve.text.batches import group_by_length, make_batch
from spansieve.training.corpus import entity_count
from spansieve.training.examples import make_examples


class Graph(NamedTuple):
    """One sentence's candidates, in text order."""

    spans: Integers  # (S, 2)
    is_gold: Integers
    odds: Floats  # the filter's log-odds against null

    @property
    def offers_choice(self) -> bool:
        return bool((self.spans[1:, 0] < self.spans[:-1, 1]).any())


def diagnose(model: LoadedModel, documents: Sequence[Document]) -> dict[str, float]:
    graphs, gold = list(_graphs(model, documents)), entity_count(documents)
    return {
        "gold_passed": sum(int(graph.is_gold.sum()) for graph in graphs) / gold,
        "with_choice": sum(graph.offers_choice for graph in graphs) / len(graphs),
        "f1_by_odds": _f1(graphs, [graph.odds for graph in graphs], gold),
        "f1_at_best": best_f1(graphs, gold),
    }


def best_f1(graphs: Sequence[Graph], gold: int) -> float:
    """Return the highest F1 of any choice of paths. F1 is a ratio, so Dinkelbach's iteration finds it exactly."""
    best = 0.0
    while (reached := _f1(graphs, [2.0 * graph.is_gold - best for graph in graphs], gold)) > best:
        best = reached
    return best


def _f1(graphs: Sequence[Graph], weights: Sequence[Floats], gold: int) -> float:
    correct = predicted = 0
    for graph, own in zip(graphs, weights, strict=True):
        path = filtered.best_path(graph.spans, np.zeros(len(own), np.int64), own, np.zeros((1, 1)))
        correct, predicted = correct + int(graph.is_gold[path].sum()), predicted + len(path)
    return 2 * correct / (gold + predicted)


def _graphs(model: LoadedModel, documents: Sequence[Document]) -> Iterator[Graph]:
    examples, _ = make_examples(documents, model.tokenizer, model.config)
    passages = [example.passage for example in examples]
    for group in group_by_length(passages, model.backend.batching):
        batch = make_batch([passages[index] for index in group], model.backend.batching.packs)
        scores = model.backend.scores(batch)["local"]
        offsets, spans, labels = filtered.sieve(scores, batch.lengths)
        for row, index in enumerate(group):
            own = slice(offsets[row], offsets[row + 1])
            cells = np.column_stack([np.full_like(labels[own], row), spans[own], labels[own]])
            is_gold = [tuple(cell[1:]) in examples[index].annotation.gold for cell in cells.tolist()]
            yield Graph(
                spans[own], np.array(is_gold, np.int64), scores[index_of(cells)] - scores[..., 0][index_of(cells)[:3]]
            )
