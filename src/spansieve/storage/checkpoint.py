"""The files of a model as transformers saves it, and what they leave unsaid."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from spansieve.core.errors import InputError
from spansieve.storage.file_names import CHECKPOINT_CONFIG, PICKLES, SAFETENSORS, TOKENIZER_FILES
from spansieve.storage.hub import Source
from spansieve.storage.integrity import reporting_damage

_CASED_SHARE = 0.02  # an uncased vocabulary may hold a few capitals, in symbols and added words


def checkpoint_files(source: Source) -> list[str]:
    """The names that loading may need. Of weights in several forms, that is one: safetensors if it has them."""
    weights = next(([name] for name in (*SAFETENSORS, *PICKLES) if source.has(name)), [])
    if weights and weights[0].endswith(".json") and (index := source.find(weights[0])):
        with reporting_damage(index):
            weights += sorted({Path(shard).name for shard in json.loads(index.read_bytes())["weight_map"].values()})
    return [CHECKPOINT_CONFIG, *TOKENIZER_FILES, *weights]


def checkpoint_folder(source: Source) -> Path:
    """A local folder for transformers to load from.

    Given a name, it would ask the Hub for each file again, and might have pickled weights converted there,
    which opens a pull request on someone else's repository.
    """
    files = checkpoint_files(source)
    folder = source.folder(files)
    for path in (folder / name for name in files if name.endswith(".safetensors")):
        try:
            with safe_open(path, "numpy"):
                pass
        except (SafetensorError, FileNotFoundError) as error:
            raise InputError(
                f"{path} is incomplete or damaged ({error}). Delete it and what it links to, and fetch it again; "
                "in a git clone, run `git lfs pull`."
            ) from error
    return folder


def case_options(folder: Path) -> dict[str, bool]:
    """Whether a WordPiece tokenizer lower-cases, where tokenizer_config.json does not say.

    transformers then assumes that it does, even if no capital in the vocabulary could ever be used.
    """
    if "do_lower_case" in _read(folder / "tokenizer_config.json"):
        return {}
    if description := _read(folder / "tokenizer.json"):
        normalizer = description.get("normalizer") or {}
        return {"do_lower_case": normalizer["lowercase"]} if "lowercase" in normalizer else {}
    if not (path := folder / "vocab.txt").is_file():
        return {}
    pieces = [piece for piece in path.read_text(encoding="utf-8").split() if piece[0] not in "[<"]
    is_cased = sum(piece != piece.lower() for piece in pieces) > _CASED_SHARE * len(pieces)
    return {"do_lower_case": False} if is_cased else {}


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
