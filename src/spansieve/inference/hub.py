"""Finding a model's files, in a folder or on the Hugging Face Hub."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from spansieve.core.errors import InputError, quote

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_SIGNS_OF_A_MODEL = ("config.json", "spansieve.json")


@dataclass(frozen=True)
class Source:
    """A folder, or a name on the Hub with its branch, tag or commit."""

    name: str
    revision: str | None = None
    role: str = "model"  # what messages call it

    def find(self, file: str) -> Path | None:
        """One file of the model, downloaded if need be; None if the model exists without it."""
        folder = Path(self.name).expanduser()
        if folder.is_dir():
            if self.revision is not None:
                raise InputError(f"--revision is {quote(self.revision)}, but {folder} is a folder. Leave it out.")
            return folder / file if (folder / file).is_file() else None
        if folder.exists() or not HUB_NAME.fullmatch(self.name):
            raise InputError(
                f"The {self.role} {quote(self.name, 300)} is not a folder. Give a model's folder, or its Hub name."
            )
        return self._download(file)

    def folder(self, files: tuple[str, ...]) -> Path:
        """The folder that holds those of these files that the model has."""
        paths = [self.find(file) for file in files]
        return next(path.parent for path in paths if path is not None)

    def _download(self, file: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError) as error:
            cached = (try_to_load_from_cache(self.name, sign, revision=self.revision) for sign in _SIGNS_OF_A_MODEL)
            if file != "config.json" and any(isinstance(path, str) for path in cached):
                return None  # offline, with a model that never had this file
            at = "" if self.revision is None else f" at revision {quote(self.revision)}"
            raise InputError(
                f"The {self.role} {quote(self.name)} is not a folder, and could not be fetched from the Hugging Face "
                f"Hub{at}. Check its spelling and your connection; a private model needs `hf auth login`."
            ) from error
