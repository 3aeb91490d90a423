"""From a network's named scores to labelled spans: the table of decoders."""

from collections.abc import Callable

from spansieve.inference.decoders.base import Decoder, Floats
from spansieve.inference.decoders.chain import ChainDecoder
from spansieve.inference.decoders.filtered import FilteredDecoder
from spansieve.inference.decoders.local import FlatDecoder, NestedDecoder, SpanDecoder
from spansieve.inference.decoders.semi_markov import SemiMarkovDecoder
from spansieve.options.settings import Settings
from spansieve.storage.config import ModelConfig

_DECODERS: dict[str, Callable[[ModelConfig, Settings, Floats], Decoder]] = {
    "filtered-semi-crf": lambda config, settings, transitions: FilteredDecoder(transitions),
    "semi-crf": lambda config, settings, transitions: SemiMarkovDecoder(transitions),
    "local": lambda config, settings, _: SpanDecoder() if settings.decoder == "none" else FlatDecoder(settings.decoder),
    "crf": lambda config, settings, transitions: ChainDecoder(config.tags, transitions),
}


def make_decoder(config: ModelConfig, settings: Settings, transitions: Floats) -> Decoder:
    """`settings` are the model's own, with the caller's changes."""
    return NestedDecoder() if settings.nested else _DECODERS[settings.model](config, settings, transitions)
