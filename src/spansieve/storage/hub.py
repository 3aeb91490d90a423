"""Finding a model's files, in a folder or on the Hugging Face Hub."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spansieve.core.errors import InputError, quote
from spansieve.core.files import settled
from spansieve.storage.snapshot import Snapshot

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")

# A tagger's tags in the order of its outputs: a list, or one string with commas.
ModelTags = Sequence[str] | None


def name_of(model: object) -> str:
    """A model's folder or Hub name. A loaded model will not do: files are what is exported, uploaded or sent."""
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"The model is {quote(model)}. Give its folder, or its name on the Hub.")
    return str(os.fspath(model))


@dataclass(frozen=True)
class Source:
    """A folder, or a name on the Hub with its branch, tag or commit. It keeps to the commit that it first finds."""

    name: str
    revision: str | None = None
    role: str = "model"  # what messages call it
    tags: ModelTags = None

    def has(self, file: str) -> bool:
        """Whether the model has this file, which need not be downloaded to tell."""
        return self._place.has(file) if isinstance(self._place, Snapshot) else self.find(file) is not None

    def find(self, file: str) -> Path | None:
        """One file of the model, downloaded if need be; None if the model exists without it."""
        if isinstance(self._place, Snapshot):
            return self._place.find(file)
        return path if (path := settled(self._place) / file).is_file() else None

    def folder(self, files: Collection[str]) -> Path:
        """A local folder that holds those of these files that the model has. Give all that loading needs."""
        return self._place.folder(files) if isinstance(self._place, Snapshot) else settled(self._place)

    @cached_property
    def _place(self) -> Path | Snapshot:
        folder = Path(os.path.expanduser(self.name))  # noqa: PTH111  (Path's own raises for an unknown user)
        if folder.is_dir():
            if self.revision is not None:
                raise InputError(f"--revision is {quote(self.revision)}, but {folder} is a folder. Leave it out.")
            return folder
        if folder.exists() or not HUB_NAME.fullmatch(self.name):
            raise InputError(
                f"The {self.role} {quote(self.name, 300)} is not a folder. Give a model's folder, or its Hub name."
            )
        return Snapshot(self.name, self.revision, self.role)
