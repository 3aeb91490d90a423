"""Finding a model's files, in a folder or on the Hugging Face Hub."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path

from spansieve.core.errors import InputError, quote
from spansieve.core.files import settled

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_SIGNS_OF_A_MODEL = ("config.json", "spansieve.json")


def name_of(model: object) -> str:
    """A model's folder or Hub name. A loaded model will not do: files are what is exported, uploaded or sent."""
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"The model is {quote(model)}. Give its folder, or its name on the Hub.")
    return str(os.fspath(model))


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
            return path if (path := settled(folder) / file).is_file() else None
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
        from huggingface_hub import errors, hf_hub_download

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError) as error:
            # Offline, or behind a mirror, a missing file looks just like a missing model.
            status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
            if any(self._has(sign, ask=status == 404) for sign in _SIGNS_OF_A_MODEL if sign != file):
                return None
            at = "" if self.revision is None else f" at revision {quote(self.revision)}"
            raise InputError(
                f"The {self.role} {quote(self.name)} is not a folder, and could not be fetched from the Hugging Face "
                f"Hub{at}. Check its spelling and your connection; a private model needs `hf auth login`."
            ) from error

    def _has(self, file: str, ask: bool) -> bool:
        from huggingface_hub import errors, hf_hub_download

        try:
            return bool(hf_hub_download(self.name, file, revision=self.revision, local_files_only=not ask))
        except (errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError):
            return False
