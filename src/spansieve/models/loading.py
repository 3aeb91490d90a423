"""Stored models as recognisers that run on torch."""

from pathlib import Path

import torch

from spansieve.inference.recognizer import Recognizer
from spansieve.models.encoders.transformer import empty_encoder, load_tagger, load_tokenizer
from spansieve.models.hardware import Hardware, choose_hardware
from spansieve.models.heads.tagger import TaggerHead
from spansieve.models.network import Network
from spansieve.options.prediction import RunOptions
from spansieve.storage import model_folder
from spansieve.storage.tagger import Tagger


def recognizer_from_folder(path: Path, stored: model_folder.StoredModel, options: RunOptions) -> Recognizer:
    return Recognizer(stored.config, stored.tokenizer, restore_network(path, stored, choose_hardware(options)))


def recognizer_from_tagger(tagger: Tagger, options: RunOptions) -> Recognizer:
    hardware, encoder = choose_hardware(options), load_tagger(tagger.source)
    config = tagger.config(encoder.limit)
    network = Network(encoder, TaggerHead(tagger, config), hardware, config.settings)
    return Recognizer(config, load_tokenizer(tagger.source), network)


def restore_network(path: Path, stored: model_folder.StoredModel, hardware: Hardware) -> Network:
    with model_folder.reading(path / model_folder.ENCODER):
        encoder = empty_encoder(stored.encoder)
    with model_folder.reading(path):  # each file is whole, but they may not belong together
        if stored.tokenizer.size > encoder.vocabulary_size or stored.config.window > encoder.limit:
            raise ValueError("its tokenizer or window is larger than its encoder")
        network = Network.build(encoder, stored.config, hardware)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in stored.weights.items()})
    return network
