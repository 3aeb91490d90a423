"""Which files make up a model, whatever its kind."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from spansieve.storage import export_folder, model_folder
from spansieve.storage.checkpoint import checkpoint_files
from spansieve.storage.config import CONFIG
from spansieve.storage.hub import Source
from spansieve.storage.tagger import read_tagger

_SAMPLED_BYTES = 1 << 16


def is_export(source: Source) -> bool:
    """Whether the model is an export. Either of its own files will do, so that the other's loss is reported as such."""
    return source.has(CONFIG) and (source.has(export_folder.MANIFEST) or source.has(export_folder.GRAPH))


def is_only_a_graph(source: Source) -> bool:
    """Whether it is an export from which torch cannot take the weights, as it can from a ready model."""
    return is_export(source) and not source.has(model_folder.ENCODER)


def model_files(source: Source) -> list[Path]:
    """The files that loading needs, and a spansieve model's card. No checkpoint, log or stray file is among them."""
    names: Sequence[str]
    if source.has(CONFIG):
        names = export_folder.FILES if is_export(source) else model_folder.FILES
    else:
        read_tagger(source)
        names = checkpoint_files(source)
    folder = source.folder(names)
    return [folder / name for name in names if (folder / name).is_file()]


def fingerprint(source: Source) -> str:
    """Tells models apart by both ends of each file, which hold the checksum or the last layer of the weights."""
    digest = hashlib.sha256(b"" if source.tags is None else ascii(read_tagger(source).names).encode())
    for path in (path for path in model_files(source) if path.name != model_folder.CARD):
        with path.open("rb") as file:
            digest.update(file.read(_SAMPLED_BYTES))
            file.seek(max(0, path.stat().st_size - _SAMPLED_BYTES))
            digest.update(file.read())
    return digest.hexdigest()[:12]
