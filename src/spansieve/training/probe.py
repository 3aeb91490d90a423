"""The probe: a network's word evidence, fitted in a second on the vectors of a frozen encoder."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch
from torch import Tensor

from spansieve.models.heads.evidence import BoundaryEvidence, without_types
from spansieve.models.heads.span import SpanHead
from spansieve.models.network import Network
from spansieve.models.targets import innermost, outermost, softmax_loss, tag_targets
from spansieve.models.type_vectors import fit_types
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig
from spansieve.text.batches import Batching, group_by_length
from spansieve.training.examples import Example, training_batch

MOST_WORDS = 30_000  # that it learns from; each takes 12 kB with a base encoder
_ENOUGH_MENTIONS = 200  # of one type; more would hardly move its mean
_PENALTY, _STEPS = 4.0, 30
# A span is a candidate if its best label is this likely against null. A linear tagger spreads its belief widely.
LEAST_ODDS = 0.25
# Types that start sure of the training mentions would leave the encoder no loss to learn from.
_TYPE_SCALE_FOR_FINE_TUNING = 0.35

_CPU = torch.device("cpu")

Linear = tuple[Tensor, Tensor]  # weight and bias


@torch.no_grad()
def fit_probe(
    network: Network, config: ModelConfig, recipe: Recipe, examples: Sequence[Example], names: Tensor
) -> None:
    """Fit the boundaries and the types of a network's head. `names` has the direction that each label's name gives."""
    head = network.head
    assert isinstance(head, SpanHead)
    evidence = head.evidence
    assert isinstance(evidence, BoundaryEvidence)
    examples = _sample(examples, recipe.seed)
    vectors = _word_vectors(network, config, recipe, examples)
    annotations = [without_types(replace(example.annotation, likely=None)) for example in examples]
    for layer, flat in zip(evidence.layers, (outermost, innermost), strict=False):
        allowed = [tag_targets([replace(each, gold=flat(each.gold))], evidence.tags, _CPU)[0] for each in annotations]
        start = layer.get_parameter("weight").cpu(), layer.get_parameter("bias").cpu()
        weight, bias = fit_boundaries(start, torch.cat(vectors), torch.cat(allowed))
        layer.load_state_dict({"weight": weight, "bias": bias})
    weight, bias = fit_types(*_mentions(examples, vectors), names)
    scale = 1.0 if recipe.probe else _TYPE_SCALE_FOR_FINE_TUNING
    evidence.types.load_state_dict({"weight": scale * weight, "bias": scale * bias})
    if recipe.probe:
        (head.output or head.spans.output).bias[0] = math.log(LEAST_ODDS)


def _sample(examples: Sequence[Example], seed: int) -> list[Example]:
    """Take up to `MOST_WORDS` words at random, beginning with an example of each label."""
    order = random.Random(seed).sample(range(len(examples)), len(examples))
    of_labels = {label: index for index in order for _, _, label in examples[index].annotation.gold}
    totals = accumulate(examples[index].passage.length for index in order)
    chosen = {*of_labels.values(), *(index for index, total in zip(order, totals, strict=True) if total <= MOST_WORDS)}
    return [examples[index] for index in sorted(chosen)]


def _word_vectors(network: Network, config: ModelConfig, recipe: Recipe, examples: Sequence[Example]) -> list[Tensor]:
    """Give each example's (words, d), with the word features added."""
    vectors = {}
    for group in group_by_length([example.passage for example in examples], Batching()):
        batch = training_batch([examples[index] for index in group], config, recipe, False, recipe.seed + group[0])
        features = torch.from_numpy(batch.features).to(network.hardware.device)
        for index, words in zip(group, network.with_features(network.word_vectors(batch), features).cpu(), strict=True):
            vectors[index] = words[: examples[index].passage.length]
    return [vectors[index] for index in range(len(examples))]


def fit_boundaries(
    prior: Linear, words: Tensor, allowed: Tensor, guess: Linear | None = None, steps: int = _STEPS
) -> Linear:
    """Logistic regression by L-BFGS, from `guess`, with a penalty that draws it towards `prior`. It alters `words`."""
    before, centre = words @ prior[0].T + prior[1], words.mean(0)
    words = words.sub_(centre).T.contiguous()
    weight, bias = (own - theirs for own, theirs in zip(guess or prior, prior, strict=True))
    bias += weight @ centre
    optimiser = torch.optim.LBFGS(
        [weight.requires_grad_(), bias.requires_grad_()], max_iter=steps, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = softmax_loss(before + (weight @ words).T + bias, allowed, None) + _PENALTY * weight.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return (prior[0] + weight).detach(), (prior[1] + bias - weight @ centre).detach()


def _mentions(examples: Sequence[Example], vectors: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Give the mean word vector, the type and the sentence of gold entities, until each type has enough."""
    seen: Counter[int] = Counter()
    mentions = []
    for number, (example, words) in enumerate(zip(examples, vectors, strict=True)):
        gold = example.annotation.gold
        if any(seen[label] < _ENOUGH_MENTIONS for _, _, label in gold):
            seen.update(label for _, _, label in gold)
            mentions += [(words[start:end].mean(0), label - 1, number) for start, end, label in gold]
    means, types, sentences = zip(*mentions, strict=True)
    return torch.stack(means), torch.tensor(types), torch.tensor(sentences)
