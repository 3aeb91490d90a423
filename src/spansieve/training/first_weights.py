"""Where a new network's weights start, besides the pretrained encoder: a starter, and each type's mentions."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from spansieve.core.errors import InputError, quote
from spansieve.models.encoders.base import Encoder
from spansieve.models.heads.boundaries import BoundaryEvidence
from spansieve.models.low_rank import merge
from spansieve.models.network import Network
from spansieve.models.type_vectors import centred, fit_types, name_vectors
from spansieve.storage.starter import Starter, find_starters
from spansieve.storage.tensors import checksum_of
from spansieve.text.batches import Batching, group_by_length, make_batch
from spansieve.text.pieces import PieceTokenizer
from spansieve.training.examples import Example
from spansieve.training.job import TrainJob

_ENOUGH_MENTIONS = 200  # of one type; more would hardly move its mean


def parameter_count(encoder: Encoder) -> int:
    return sum(tensor.numel() for tensor in encoder.parameters())


def encoder_checksum(encoder: Encoder) -> int:
    return checksum_of({name: tensor.detach().cpu().numpy() for name, tensor in encoder.named_parameters()})


def choose_starter(job: TrainJob, encoder: Encoder) -> Starter | None:
    """The starter that was made for these very weights. `auto` leaves the papers' models, and `--init`, alone."""
    choice = job.recipe.starter
    if choice == "auto" and (job.init is not None or not job.model.word_evidence):
        return None
    starters = find_starters(choice)
    for starter in starters:
        if starter.encoder_parameters == parameter_count(encoder) and starter.encoder_checksum == encoder_checksum(
            encoder
        ):
            return starter
    if choice not in ("auto", "none"):
        raise InputError(
            f"The starter {quote(choice, 300)} was made for the weights of {starters[0].encoder}, and those of "
            f"{job.recipe.init or job.recipe.encoder} differ. "
            "Give that encoder, or make a starter with `spansieve pretrain`."
        )
    return None


@torch.no_grad()
def start_encoder(
    network: Network, starter: Starter | None, labels: Sequence[str], tokenizer: PieceTokenizer
) -> Tensor | None:
    """Apply the starter, if any, and return the direction that each label's name gives it, if the head has types."""
    learnt = {name: torch.from_numpy(array).float() for name, array in starter.tensors().items()} if starter else {}
    evidence = _boundary_evidence(network)
    # A starter's map of names is from the encoder as it was, so they are encoded before it is merged.
    names = None if evidence is None else name_vectors(labels, network.encoder, tokenizer, network.hardware.device)
    merge(network.encoder, _under("encoder.", learnt))
    network.features.load_state_dict(_under("features.", learnt), strict=False)
    if evidence is None or names is None:
        return None
    if not learnt:
        return centred(names, names.mean(0))
    for layer in evidence.layers:
        layer.load_state_dict(_under("head.boundaries.layers.0.", learnt))
    return centred(names, learnt["head.name_centre"]) @ learnt["head.name_map"]


@torch.no_grad()
def start_types(network: Network, names: Tensor | None, examples: Sequence[Example]) -> None:
    if (evidence := _boundary_evidence(network)) is not None and names is not None:
        weight, bias = fit_types(*_mentions(network, examples), names)
        evidence.types.load_state_dict({"weight": weight, "bias": bias})


def _boundary_evidence(network: Network) -> BoundaryEvidence | None:
    return next((part for part in network.head.modules() if isinstance(part, BoundaryEvidence)), None)


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _mentions(network: Network, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    """The mean word vector, the type and the sentence of gold entities, until each type has enough."""
    seen: Counter[int] = Counter()
    chosen = []
    for example in examples:
        if any(seen[label] < _ENOUGH_MENTIONS for _, _, label in example.annotation.gold):
            seen.update(label for _, _, label in example.annotation.gold)
            chosen.append(example)
    vectors, types, sentences = [], [], []
    for group in group_by_length([example.passage for example in chosen], Batching()):
        batch = make_batch([chosen[index].passage for index in group])
        features = torch.from_numpy(batch.features).to(network.hardware.device)
        for index, words in zip(group, network.with_features(network.word_vectors(batch), features).cpu(), strict=True):
            for start, end, label in chosen[index].annotation.gold:
                vectors.append(words[start:end].mean(0))
                types.append(label - 1)
                sentences.append(index)
    return torch.stack(vectors), torch.tensor(types), torch.tensor(sentences)
