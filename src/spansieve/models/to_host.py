"""Bringing span scores from a GPU to the host, without the spans that the filter rejects."""

import numpy as np

from spansieve.inference.decoders.base import NamedScores
from spansieve.models.heads.base import REJECTED, Outputs


def candidate_scores(outputs: Outputs) -> NamedScores:
    """Copy only the candidates' cells to the host. In the others, null simply wins."""
    local = outputs["local"]
    places = (~(local[..., 0] > local[..., 1:].amax(-1))).nonzero()  # written so that NaN is copied, and noticed
    on_host = tuple(places.cpu().numpy().T)
    scores = {}
    for name, tensor in outputs.items():
        scores[name] = array = np.full(tensor.shape, REJECTED, np.float32)
        array[..., 0] = 0
        array[on_host] = tensor[places.unbind(1)].cpu().numpy()
    return scores
