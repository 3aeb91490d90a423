"""Stored models as recognisers that run on torch."""

from pathlib import Path

import torch

from spansieve.core.predict_options import RunOptions
from spansieve.inference import folder
from spansieve.inference.recognizer import Recognizer
from spansieve.inference.tagger import Tagger
from spansieve.nn.hardware import Hardware, choose_hardware
from spansieve.nn.heads.tagger import TaggerHead
from spansieve.nn.network import Network
from spansieve.nn.pretrained import empty_encoder, load_tagger, load_tokenizer


def recognizer_from_folder(path: Path, stored: folder.StoredModel, options: RunOptions) -> Recognizer:
    return Recognizer(stored.config, stored.tokenizer, restore_network(path, stored, choose_hardware(options)))


def recognizer_from_tagger(tagger: Tagger, options: RunOptions) -> Recognizer:
    hardware, encoder = choose_hardware(options), load_tagger(tagger.source)
    config = tagger.config(encoder.limit)
    network = Network(encoder, TaggerHead(tagger, config), hardware, config.settings)
    return Recognizer(config, load_tokenizer(tagger.source), network)


def restore_network(path: Path, stored: folder.StoredModel, hardware: Hardware) -> Network:
    with folder.reading(path / folder.ENCODER):
        encoder = empty_encoder(stored.encoder)
    with folder.reading(path):  # each file is whole, but they may not belong together
        if stored.tokenizer.size > encoder.vocabulary_size or stored.config.window > encoder.limit:
            raise ValueError("its tokenizer or window is larger than its encoder")
        network = Network.build(encoder, stored.config, hardware)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in stored.weights.items()})
    return network
