"""The tables of models, span representations and encoders.

Classes are named, not imported, so that flags and stored models are checked without loading torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelKind:
    head: str  # in `models.heads`
    decoder: str  # a module of `inference.decoders`
    settings: tuple[str, ...]  # those that apply, among the ones that only some models have
    learns_marginals: bool = False  # whether it can be a student

    @property
    def has_width_limit(self) -> bool:
        return "max_width" in self.settings


_SPAN = ("span", "max_width", "hidden_size", "word_evidence", "evidence")
_FILTER = (*_SPAN, "nested", "null_weight")
_PATH = ("global_loss", "span_selection", "transitions")

MODELS = {
    "filtered-semi-crf": ModelKind("objectives:FilteredHead", "filtered", (*_FILTER, *_PATH), learns_marginals=True),
    "semi-crf": ModelKind("objectives:SemiMarkovHead", "semi_markov", (*_SPAN, "free_null", "transitions")),
    "local": ModelKind("objectives:LocalHead", "local", (*_FILTER, "decoder"), learns_marginals=True),
    "crf": ModelKind("chain:ChainHead", "chain", ("transitions",)),
}

# In `models.spans`.
SPANS = {
    "endpoints": "representations:Endpoints",
    "max-pool": "representations:MaxPool",
    "conv": "representations:Conv",
    "conv-shared": "representations:ConvShared",
    "first-token": "representations:FirstToken",
}


@dataclass(frozen=True)
class EncoderKind:
    encoder: str  # in `models.encoders`
    defaults: Mapping[str, Any] = field(default_factory=dict)  # of the settings, where they are its own
    featuriser: str = "featurisers:Subwords"  # in `text`
    is_light: bool = False  # whether it costs less than the Python around it, so that large batches and processes pay
    is_pretrained: bool = True  # if not, it starts from nothing, and has no positions that would limit its window
    sieve: float = 0.0  # see `ModelSpec`


DEFAULT_ENCODER_KIND = "transformer"
ENCODERS = {
    DEFAULT_ENCODER_KIND: EncoderKind("transformer:TransformerEncoder"),
    "shaped": EncoderKind("transformer:ShapedEncoder", {"word_shape": False}, "featurisers:ShapedSubwords"),
    "cnn": EncoderKind(
        "cnn:ConvolutionalEncoder",
        {"batch_size": 32, "head_lr": 3e-3, "weight_decay": 0.05, "clip": 5.0, "word_shape": False},
        featuriser="featurisers:Spellings",
        is_light=True,
        is_pretrained=False,
        sieve=1e-3,
    ),
}

DECODERS = ("none", "greedy", "sum", "mean")


def split_encoder(encoder: str) -> tuple[str, str]:
    """Return the kind and name in `--encoder KIND:NAME`, or `KIND` alone. Anything else names a Hugging Face model."""
    kind, _, name = encoder.partition(":")
    return (kind, name) if kind in ENCODERS and kind != DEFAULT_ENCODER_KIND else (DEFAULT_ENCODER_KIND, encoder)
