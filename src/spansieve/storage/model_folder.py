"""The model folder: JSON and safetensors, under a format version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError
from spansieve.core.files import replacing
from spansieve.evaluation.calibration import Calibration
from spansieve.options.settings import Settings
from spansieve.storage.config import ModelConfig
from spansieve.storage.tensors import Tensors, read_tensors, write_tensors
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.splitter import Splitter

FORMAT_VERSION = 1

CONFIG = "spansieve.json"
ENCODER = "encoder.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"
CARD = "README.md"
FILES = (CONFIG, ENCODER, TOKENIZER, WEIGHTS, CARD)


@dataclass(frozen=True)
class StoredModel:
    config: ModelConfig
    tokenizer: PieceTokenizer
    encoder: Mapping[str, Any]  # the encoder's Hugging Face configuration
    weights: Tensors


def write_model(folder: Path, model: StoredModel, card: str) -> None:
    """No file is replaced until all are written, so a full disk leaves the earlier model whole."""
    texts = {
        CONFIG: config_text(model.config),
        CARD: card,
        ENCODER: json.dumps(model.encoder, indent=2, sort_keys=True) + "\n",
        TOKENIZER: model.tokenizer.description,
    }
    with ExitStack() as files:  # they are put in place in reverse order, the configuration last
        for name, text in texts.items():
            files.enter_context(replacing(folder / name)).write_text(text, encoding="utf-8", errors="backslashreplace")
        write_tensors(files.enter_context(replacing(folder / WEIGHTS)), model.weights)


def config_text(config: ModelConfig) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(config)}, indent=2) + "\n"


def read_model(folder: Path) -> StoredModel:
    config, tokenizer = read_config(folder), read_tokenizer(folder)
    with reading(folder / ENCODER) as path:
        encoder = dict(json.loads(path.read_bytes()))
    if not (folder / WEIGHTS).exists():
        refuse_pickles(str(folder), [path.name for path in folder.iterdir()])
    with reading(folder / WEIGHTS) as path:
        weights, _ = read_tensors(path)
    return StoredModel(config, tokenizer, encoder, weights)


def read_tokenizer(folder: Path) -> PieceTokenizer:
    with reading(folder / TOKENIZER) as path:
        return PieceTokenizer(path.read_text(encoding="utf-8"))


def read_config(folder: Path) -> ModelConfig:
    with reading(folder / CONFIG) as path:
        stored = json.loads(path.read_bytes())
    check_version(path, stored)
    with reading(path):
        splitter = stored["splitter"] | {"more_abbreviations": tuple(stored["splitter"]["more_abbreviations"])}
        config = ModelConfig(
            labels=tuple(stored["labels"]),
            settings=Settings.of(stored["settings"]),
            splitter=Splitter(**splitter),
            calibration=Calibration(float(stored["calibration"]["slope"]), float(stored["calibration"]["shift"])),
            scheme=stored["scheme"],
            training=dict(stored["training"]),
        )
        if None in (config.settings.max_width, config.settings.window):
            raise ValueError("its settings lack max_width or window")
        return config


def check_version(path: Path, stored: Any) -> None:
    with reading(path):
        is_newer = stored["format_version"] > FORMAT_VERSION
    if is_newer:
        raise InputError(
            f"{path} has format version {stored['format_version']}, and this spansieve reads up to {FORMAT_VERSION}. "
            "It was written by a newer spansieve: upgrade."
        )


def refuse_pickles(place: str, file_names: list[str]) -> None:
    for name in file_names:
        if name.endswith((".bin", ".pt", ".pth", ".pkl", ".ckpt")):
            raise InputError(
                f"{place}: its only weights are pickled ({name}), and loading a pickle can run code. "
                "If you trust the model, convert it to safetensors."
            )


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Report whatever goes wrong as damage to this file."""
    remedy = "Restore the folder from a copy, or train the model again."
    if not path.exists():
        raise InputError(f"{path} is missing, so the model is damaged. {remedy}")
    try:
        yield path
    except Exception as error:  # tokenizers raises plain Exception
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise InputError(f"{path} is damaged ({cause}). {remedy}") from error
