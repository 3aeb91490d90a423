"""Which files make up a model, whatever its kind."""

import hashlib
import json
from pathlib import Path

from spansieve.storage import export_folder, model_folder
from spansieve.storage.config import CONFIG
from spansieve.storage.hub import Source
from spansieve.storage.tagger import read_tagger

_SHARDS = "model.safetensors.index.json"
_SAMPLED_BYTES = 1 << 16
_TAGGER_FILES = (
    "config.json",
    "model.safetensors",
    _SHARDS,
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "sentencepiece.bpe.model",
    "spm.model",
    "spiece.model",
)


def is_export(source: Source) -> bool:
    """Whether the model is an export. Either of its own files will do, so that the other's loss is reported as such."""
    return bool(source.find(CONFIG) and (source.find(export_folder.MANIFEST) or source.find(export_folder.GRAPH)))


def model_files(source: Source) -> list[Path]:
    """The files that loading needs, and a spansieve model's card. No checkpoint, log or stray file is among them."""
    names: tuple[str, ...]
    if source.find(CONFIG) is not None:
        names = export_folder.FILES if is_export(source) else model_folder.FILES
    else:
        read_tagger(source)
        index = source.find(_SHARDS)
        shards = json.loads(index.read_bytes())["weight_map"].values() if index else ()
        names = (*_TAGGER_FILES, *sorted({Path(shard).name for shard in shards}))
    return [path for name in names if (path := source.find(name)) is not None]


def fingerprint(source: Source) -> str:
    """Tells models apart by both ends of each file, which hold the checksum or the last layer of the weights."""
    digest = hashlib.sha256()
    for path in (path for path in model_files(source) if path.name != model_folder.CARD):
        with path.open("rb") as file:
            digest.update(file.read(_SAMPLED_BYTES))
            file.seek(max(0, path.stat().st_size - _SAMPLED_BYTES))
            digest.update(file.read())
    return digest.hexdigest()[:12]
