"""From a network's named scores to labelled spans. A model's line in `options.models` names its module here."""

from importlib import import_module

from spansieve.inference.decoders.base import Decoder, Floats
from spansieve.inference.decoders.local import NestedDecoder
from spansieve.storage.config import ModelConfig


def make_decoder(config: ModelConfig, transitions: Floats) -> Decoder:
    if config.spec.nested:
        return NestedDecoder()
    decoder: Decoder = import_module(f"{__name__}.{config.spec.kind.decoder}").make(config, transitions)
    return decoder
