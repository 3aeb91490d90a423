"""The exported folder: a model's configuration and tokenizer, with its network as an ONNX graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spansieve.storage.config import CONFIG, ModelConfig, read_bound_config, write_config
from spansieve.storage.integrity import file_checksum, read_versioned, reporting_damage, versioned
from spansieve.storage.model_folder import CARD, ENCODER, TOKENIZER, read_tokenizer
from spansieve.text.pieces import PieceTokenizer

MANIFEST = "export.json"
GRAPH = "model.onnx"
LARGE_WEIGHTS = "model.onnx.data"  # only beside a ready model's graph, or one over ONNX's limit of 2 GB
FIRST_INPUT = "pieces"  # the name in a graph of the featuriser's first array, whichever that is
REQUIREMENTS = "requirements.txt"
FILES = (MANIFEST, CONFIG, TOKENIZER, GRAPH, LARGE_WEIGHTS, ENCODER, REQUIREMENTS, CARD)


@dataclass(frozen=True)
class ExportedModel:
    path: Path
    config: ModelConfig
    tokenizer: PieceTokenizer
    transitions: NDArray[np.floating[Any]]
    int8: bool
    packs: bool  # whether the graph keeps apart the windows that share a row
    depends_on_batch: bool = False  # as older int8 graphs do, where one scale covers a whole batch's activations


def write_export(model: ExportedModel) -> None:
    """Write everything but the graph, which must be there already."""
    folder = model.path
    manifest = {
        "int8": model.int8,
        "packs": model.packs,
        "depends_on_batch": model.depends_on_batch,
        "crc32": {name: file_checksum(folder / name) for name in (GRAPH, LARGE_WEIGHTS) if (folder / name).exists()},
        "transitions": model.transitions.tolist(),
    }
    (folder / MANIFEST).write_text(versioned(manifest, indent=None), encoding="utf-8")
    (folder / TOKENIZER).write_text(model.tokenizer.description, encoding="utf-8")
    write_config(folder, model.config, {name: file_checksum(folder / name) for name in (MANIFEST, TOKENIZER)})


def read_export(folder: Path) -> ExportedModel:
    config, binding = read_bound_config(folder)
    tokenizer, manifest = read_tokenizer(folder, binding), read_versioned(folder / MANIFEST)
    with reporting_damage(folder / MANIFEST) as path:
        transitions = np.array(manifest["transitions"], np.float32)
        int8, packs = bool(manifest["int8"]), bool(manifest["packs"])
        depends_on_batch = bool(manifest.get("depends_on_batch", int8))
        checksums = {name: manifest["crc32"][name] for name in {GRAPH, *manifest["crc32"]} & {GRAPH, LARGE_WEIGHTS}}
    binding.check(path, file_checksum(path))
    for name, expected in checksums.items():
        with reporting_damage(folder / name) as path:
            if file_checksum(path) != expected:
                raise ValueError("its contents do not match its checksum")
    return ExportedModel(folder, config, tokenizer, transitions, int8, packs, depends_on_batch)
