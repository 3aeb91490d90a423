"""Choosing a threshold for a wanted recall, by conformal risk control (Angelopoulos et al., 2022).

A document's loss is its missed names, less the share of its names that may be missed. The threshold is the highest at
which the dev documents' losses sum to at most 0, with room for one more document. That one counts as the worst of them,
or as a wholly missed document of the usual size, whichever is worse.
"""

import math
from collections.abc import Collection, Sequence

from spansieve.core.errors import InputError
from spansieve.options.workflows import LEAST_MASK_THRESHOLD
from spansieve.workflows.masking import WordProbabilities

_HIGHEST = 0.5  # what the model itself takes for a name is always masked
_ROUNDING = 1e-9


def name_probabilities(words: WordProbabilities, labels: Collection[str]) -> list[float]:
    """For each gold entity of these labels, the highest threshold at which all of it is masked."""
    totals, prediction = words.totals, words.prediction
    names = {(entity.start, entity.end) for entity in prediction.document.entities if entity.label in labels}
    return [float(totals[slice(*prediction.layout.touched(*name))].min(initial=1)) for name in names]


def check_enough(documents_with_names: int, recall: float) -> None:
    if documents_with_names < (needed := math.ceil(recall / (1 - recall) - _ROUNDING)):
        raise InputError(
            f"--dev is too small for --recall {recall}: {documents_with_names:,} of its documents have a name to mask, "
            f"and even a perfect model would need {needed:,}. Label more documents, or lower --recall."
        )


def threshold_for(documents: Sequence[Sequence[float]], recall: float) -> float:
    """`documents` has the `name_probabilities` of each."""
    documents = [names for names in documents if names]
    check_enough(len(documents), recall)
    names = sorted((probability, number) for number, own in enumerate(documents) for probability in own)
    losses = [-(1 - recall) * len(own) for own in documents]
    total, worst = sum(losses), recall * len(names) / len(documents)
    threshold = 0.0
    for probability, number in names:  # the first name that cannot be missed sets the threshold
        threshold = probability
        losses[number] += 1
        total, worst = total + 1, max(worst, losses[number])
        if total + worst > _ROUNDING:
            break
    if threshold < LEAST_MASK_THRESHOLD:
        unseen = sum(probability < LEAST_MASK_THRESHOLD for probability, _ in names)
        raise InputError(
            f"--recall {recall} cannot be promised: the model gives no chance to {unseen:,} of the {len(names):,} "
            "names in --dev. Lower --recall, label more dev documents, or add --rules or a better model."
        )
    return min(threshold, _HIGHEST)
