"""Where a network's weights start: a pretrained encoder with its starter and a probe, or an earlier model."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor

from spansieve.core.errors import InputError, quote
from spansieve.inference.pipeline import LoadedModel
from spansieve.models.encoders import encoder_class
from spansieve.models.encoders.base import Encoder
from spansieve.models.hardware import Hardware
from spansieve.models.heads.evidence import BoundaryEvidence
from spansieve.models.loading import load_trained
from spansieve.models.low_rank import merge
from spansieve.models.network import Network
from spansieve.models.type_vectors import centred, name_vectors
from spansieve.options.models import split_encoder
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig
from spansieve.storage.hub import READY
from spansieve.storage.starter import Starter, find_starters
from spansieve.storage.tensors import checksum_of
from spansieve.text.batches import Batching, group_by_length, make_batch
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.windows import Passage
from spansieve.training.examples import Example
from spansieve.training.job import TrainJob
from spansieve.training.probe import MOST_WORDS, fit_probe

_READY_CNN_RATE, _READY_CNN_UPDATES = 1e-3, 30  # an untrained cnn's would wipe out what it knows
_MOST_KEPT_PASSAGES = MOST_WORDS // 10  # that probes share


@dataclass
class FirstWeights:
    """Gives `fit` its networks. They share its encoder, so one that is fine-tuned must be the last, or of a `copy`."""

    encoder: Encoder  # with the starter's change merged in
    tokenizer: PieceTokenizer
    hardware: Hardware
    starter: Starter | None = None
    names: Tensor | None = None  # the direction that each label's name gives it
    old: LoadedModel | None = None  # from --init
    origin: str = ""  # of what it knows of entities, for people
    plain: Encoder | None = None  # the encoder without the starter's change, if labels may come later
    # The frozen encoder's word vectors, by whether they are wide.
    vectors: dict[bool, dict[Passage, Tensor]] = field(default_factory=dict)

    @classmethod
    def load(cls, job: TrainJob, labels: Sequence[str], hardware: Hardware, renames: bool = False) -> "FirstWeights":
        torch.manual_seed(job.recipe.seed)
        if job.starts_from_ready_cnn:
            ready, network = load_trained(READY["en-fast"], job.hardware)
            first = cls(network.encoder, ready.tokenizer, hardware, origin="the encoder of en-fast")
            first.encoder.default_rate, first.encoder.updates_by_root = _READY_CNN_RATE, _READY_CNN_UPDATES
        elif job.init is None:
            first = cls(*load_pretrained(job.recipe.encoder), hardware)
        else:
            old, network = load_trained(job.init, job.hardware)
            first = cls(network.encoder, old.tokenizer, hardware, old=old)
        first.starter = _choose_starter(job, first.encoder)
        if first.starter:  # its map of names is from the encoder as it was, so they are encoded before it is merged
            first.names, first.plain = first.directions(labels), deepcopy(first.encoder) if renames else None
            first.origin = f"the starter for {first.starter.encoder}"
            merge(first.encoder, _under("encoder.", first._learnt))
        return first

    def copy(self) -> "FirstWeights":
        return replace(self, encoder=deepcopy(self.encoder), vectors={})

    @cached_property
    def _learnt(self) -> dict[str, Tensor]:
        tensors = self.starter.tensors() if self.starter else {}
        return {name: torch.from_numpy(array).float() for name, array in tensors.items()}

    def directions(self, labels: Sequence[str]) -> Tensor:
        encoder = self.plain or self.encoder
        names = name_vectors(labels, encoder.eval(), self.tokenizer, next(encoder.parameters()).device)
        if not self.starter:
            return centred(names, names.mean(0))
        return centred(names, self._learnt["head.name_centre"]) @ self._learnt["head.name_map"]

    @torch.no_grad()
    def untrained(self, config: ModelConfig, recipe: Recipe) -> Network:
        """Build the network with what the starter or the old model knows."""
        torch.manual_seed(recipe.seed)
        network = Network.build(self.encoder, self.tokenizer, config, self.hardware, recipe.dropout)
        _copy_into(network.features, _under("features.", self._learnt), rest=0.0)
        if self.old is not None:
            assert isinstance(self.old.backend, Network)
            weights = self.old.backend.state_dict()
            _copy_into(network, {name: each for name, each in weights.items() if not name.startswith("encoder.")})
        elif evidence := _boundary_evidence(network):
            for layer in evidence.layers:
                layer.get_parameter("weight").zero_()
                _copy_into(layer, _under("head.boundaries.layers.0.", self._learnt))
        return network

    @torch.no_grad()
    def network(self, config: ModelConfig, recipe: Recipe, examples: Sequence[Example]) -> Network:
        """Build it, and fit its probe if it has one."""
        network = self.untrained(config, recipe)
        evidence = _boundary_evidence(network)
        if recipe.freeze_encoder:
            network.freeze_encoder(self.vectors.setdefault(config.spec.wide_vectors, {}))
            _encode_all(network, examples)
        if evidence is not None and self.old is None:
            self.names = self.directions(config.labels) if self.names is None else self.names
            if not recipe.freeze_encoder and len(examples) <= _MOST_KEPT_PASSAGES:
                network.freeze_encoder(self.vectors.setdefault(config.spec.wide_vectors, {}))
            names = torch.nn.functional.pad(self.names, (0, evidence.types.in_features - self.names.shape[1]))
            fit_probe(network, config, recipe, examples, names)
        if self.vectors and not recipe.freeze_encoder and not recipe.probe:
            network.freeze_encoder(None)
            self.vectors.clear()
            if config.spec.wide_vectors:  # so few sentences hardly move them, and a step takes a quarter less
                self.encoder.freeze_pieces()
        if recipe.freeze_pieces:
            self.encoder.freeze_pieces()
        return network


def _boundary_evidence(network: Network) -> BoundaryEvidence | None:
    return next((part for part in network.head.modules() if isinstance(part, BoundaryEvidence)), None)


def load_pretrained(name: str) -> tuple[Encoder, PieceTokenizer]:
    kind, source = split_encoder(name)
    encoder, tokenizer = encoder_class(kind).pretrained(source)
    if tokenizer.size > encoder.vocabulary_size:
        raise InputError(f"{name}: its tokenizer has more pieces than its model. Use a matching pair.")
    return encoder, tokenizer


def parameter_count(encoder: Encoder) -> int:
    return sum(tensor.numel() for tensor in encoder.parameters())


def encoder_checksum(encoder: Encoder) -> int:
    return checksum_of({name: tensor.detach().cpu().numpy() for name, tensor in encoder.named_parameters()})


def _choose_starter(job: TrainJob, encoder: Encoder) -> Starter | None:
    """Find the starter that was made for these very weights. `auto` leaves the papers' models, and `--init`, alone."""
    choice = job.recipe.starter
    if choice == "auto" and (job.init is not None or not job.model.word_evidence):
        return None
    starters = find_starters(choice)
    for starter in (each for each in starters if each.encoder_parameters == parameter_count(encoder)):
        if starter.encoder_checksum == encoder_checksum(encoder):
            return starter
    if choice not in ("auto", "none"):
        raise InputError(
            f"The starter {quote(choice, 300)} was made for the weights of {starters[0].encoder}, and those of "
            f"{job.recipe.init or job.recipe.encoder} differ. "
            "Give that encoder, or make a starter with `spansieve pretrain`."
        )
    return None


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _copy_into(module: torch.nn.Module, tensors: dict[str, Tensor], rest: float | None = None) -> None:
    """Copy each tensor into the front corner of the module's: new labels, widths and vectors come after the old."""
    own = module.state_dict()
    for name in tensors.keys() & own.keys():
        corner = tuple(slice(min(sizes)) for sizes in zip(tensors[name].shape, own[name].shape, strict=True))
        if rest is not None:
            own[name].fill_(rest)
        own[name][corner] = tensors[name][corner].to(own[name].device)


def _encode_all(network: Network, examples: Sequence[Example]) -> None:
    """Fill the cache in a fixed order: padding moves the last digits, and a resumed run must get the same ones."""
    passages = [example.passage for example in examples]
    for group in group_by_length(passages, Batching()):
        network.word_vectors(make_batch([passages[index] for index in group]))
