"""Finding a model's files, in a folder or on the Hugging Face Hub."""

import logging
import re
from pathlib import Path

from spansieve.core.errors import InputError, quote

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def find_file(model: str, name: str, role: str = "model") -> Path | None:
    """One file of a model, downloaded if need be; None if the model exists without it."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder / name if (folder / name).is_file() else None
    if folder.exists() or not _HUB_NAME.fullmatch(model):
        raise InputError(f"The {role} {quote(model, 300)} is not a folder. Give a model's folder, or its Hub name.")
    from huggingface_hub import errors, hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(model, name))
    except errors.RemoteEntryNotFoundError:
        return None
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError) as error:
        if name != "config.json" and _is_cached(model):  # offline, with a model that never had this file
            return None
        raise InputError(
            f"The {role} {quote(model)} is not a folder, and could not be fetched from the Hugging Face Hub. "
            "Check its spelling and your connection; a private model needs `hf auth login`."
        ) from error


def download_folder(model: str, names: tuple[str, ...]) -> Path:
    """The folder that holds these files of a model."""
    paths = [find_file(model, name) for name in names]
    return next(path.parent for path in paths if path is not None)


def _is_cached(model: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(model, "config.json"), str)
