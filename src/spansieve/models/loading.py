"""Opening a model of any kind. torch is imported only once the files have been checked, and never for an export."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from spansieve.core.errors import InputError
from spansieve.core.tagset import BIO_OR_IOB1
from spansieve.inference.onnx_backend import OnnxBackend
from spansieve.inference.pipeline import LoadedModel
from spansieve.options.prediction import HardwareOptions
from spansieve.storage import export_folder, model_folder, ready
from spansieve.storage.checkpoint import checkpoint_folder
from spansieve.storage.config import CONFIG
from spansieve.storage.hub import Source
from spansieve.storage.integrity import reporting_damage
from spansieve.storage.sources import is_export
from spansieve.storage.tagger import Tagger, read_tagger

if TYPE_CHECKING:
    from spansieve.models.network import Network

logger = logging.getLogger(__name__)


def load_model(source: Source, options: HardwareOptions) -> LoadedModel:
    if not source.has(CONFIG):
        return _load_tagger(read_tagger(source), options)
    if source.tags is not None:
        raise InputError(f"--model-tags is for other people's taggers, and {source.name} has its labels. Leave it out.")
    if is_export(source):
        folder = source.folder(export_folder.FILES)
        if ready.keeps_weights(folder) and (options.device not in (None, "cpu") or options.precision):
            return load_trained(folder, options)[0]
        export = export_folder.read_export(folder)
        return LoadedModel(export.config, export.tokenizer, OnnxBackend(export, options))
    return load_trained(source.folder(model_folder.FILES), options)[0]


def load_trained(folder: Path, options: HardwareOptions) -> tuple[LoadedModel, "Network"]:
    """Open a model folder, and give its back end as the torch network that it is."""
    stored = ready.read_weights(folder) if ready.keeps_weights(folder) else model_folder.read_model(folder)
    if model_folder.is_unfinished(folder):
        logger.warning(f"The model in {folder} is unfinished: its run is going on, or was stopped. --resume ends it.")
    import torch

    from spansieve.models.encoders import encoder_class
    from spansieve.models.hardware import choose_hardware
    from spansieve.models.network import Network

    config, hardware = stored.config, choose_hardware(options)
    with reporting_damage(folder / model_folder.ENCODER):
        encoder = encoder_class(config.spec.encoder_kind).empty(stored.encoder)
    with reporting_damage(folder):  # the spec may have been edited, and format 1 does not bind its files
        if stored.tokenizer.size > encoder.vocabulary_size or config.spec.window > encoder.limit:
            raise ValueError("its tokenizer or window is larger than its encoder")
        network = Network.build(encoder, stored.tokenizer, config, hardware)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in stored.weights.items()})
    return LoadedModel(config, stored.tokenizer, network), network


def _load_tagger(tagger: Tagger, options: HardwareOptions) -> LoadedModel:
    folder = checkpoint_folder(tagger.source)
    from spansieve.models.encoders.transformer import load_tagger
    from spansieve.models.hardware import choose_hardware
    from spansieve.models.heads.tagger import TaggerHead
    from spansieve.models.network import Network
    from spansieve.models.scheme_probe import opens_entities_with_b

    hardware = choose_hardware(options)
    encoder, tokenizer = load_tagger(tagger.source.name, folder)
    if tagger.tags.scheme == BIO_OR_IOB1 and opens_entities_with_b(tagger, encoder, tokenizer):
        tagger = replace(tagger, tags=replace(tagger.tags, scheme="BIO"))
    config = tagger.config(encoder.limit)
    network = Network(encoder, tokenizer, TaggerHead(tagger, config), config, hardware)
    return LoadedModel(config, tokenizer, network)
