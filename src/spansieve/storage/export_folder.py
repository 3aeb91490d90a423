"""The exported folder: a model's configuration and tokenizer, with its network as an ONNX graph."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spansieve.storage import model_folder
from spansieve.storage.config import ModelConfig
from spansieve.text.pieces import PieceTokenizer

MANIFEST = "export.json"
GRAPH = "model.onnx"
LARGE_WEIGHTS = "model.onnx.data"  # only beside a graph that would pass ONNX's limit of 2 GB
REQUIREMENTS = "requirements.txt"
FILES = (MANIFEST, model_folder.CONFIG, model_folder.TOKENIZER, GRAPH, LARGE_WEIGHTS, REQUIREMENTS, model_folder.CARD)
INPUTS = ("pieces", "mask", "firsts", "shapes")  # the arrays of a batch, by their names


@dataclass(frozen=True)
class ExportedModel:
    path: Path
    config: ModelConfig
    tokenizer: PieceTokenizer
    transitions: NDArray[np.floating[Any]]
    int8: bool
    packs: bool  # whether the graph keeps apart the windows that share a row


def write_export(model: ExportedModel) -> None:
    """Everything but the graph, which must be there already."""
    checksums = {name: _checksum(model.path / name) for name in (GRAPH, LARGE_WEIGHTS) if (model.path / name).exists()}
    manifest = {
        "format_version": model_folder.FORMAT_VERSION,
        "int8": model.int8,
        "packs": model.packs,
        "crc32": checksums,
        "transitions": model.transitions.tolist(),
    }
    (model.path / model_folder.CONFIG).write_text(model_folder.config_text(model.config), encoding="utf-8")
    (model.path / model_folder.TOKENIZER).write_text(model.tokenizer.description, encoding="utf-8")
    (model.path / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")


def read_export(path: Path) -> ExportedModel:
    config, tokenizer = model_folder.read_config(path), model_folder.read_tokenizer(path)
    with model_folder.reading(path / MANIFEST) as file:
        manifest = json.loads(file.read_bytes())
    model_folder.check_version(file, manifest)
    with model_folder.reading(file):
        transitions = np.array(manifest["transitions"], np.float32)
        int8, packs = bool(manifest["int8"]), bool(manifest["packs"])
        checksums = {name: manifest["crc32"][name] for name in {GRAPH, *manifest["crc32"]} & {GRAPH, LARGE_WEIGHTS}}
    for name, expected in checksums.items():
        with model_folder.reading(path / name) as file:
            if _checksum(file) != expected:
                raise ValueError("its contents do not match its checksum")
    return ExportedModel(path, config, tokenizer, transitions, int8, packs)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
