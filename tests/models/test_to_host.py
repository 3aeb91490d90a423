"""What a GPU would copy to the host, tried on the CPU."""

import pytest
import torch

import spansieve
from spansieve.inference.decoders.base import named_scores
from spansieve.models.network import only_candidates


@pytest.mark.parametrize("options", [{}, {"nested": True}, {"threshold": 0.01}, {"forbid": [(0, 2, "PER"), (3, 7)]}])
def test_the_candidates_alone_give_the_same_entities(trained, options):
    model, text = spansieve.load(trained()), "Li Ruiz Bank Wei of Acme Omar Peru Lima Ana Oslo Bank. It is cold."
    expected, network = model.predict(text, **options), model._model.backend
    dense = network.scores

    def sparse(batch, candidates_only):
        scores = dense(batch)
        if not candidates_only:
            return scores
        kept = only_candidates({name: torch.tensor(array) for name, array in scores.items()})
        return named_scores(
            {name: each.numpy() for name, each in kept.items()}, batch.firsts.shape, scores["local"].shape[2]
        )

    network.scores = sparse
    assert model.predict(text, **options) == expected != []
