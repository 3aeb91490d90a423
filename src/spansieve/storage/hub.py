"""Finding a model's files: in a folder, in the package or on the Hugging Face Hub."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from spansieve.core.errors import InputError, quote
from spansieve.core.files import settled

if TYPE_CHECKING:
    from spansieve.storage.snapshot import Snapshot

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
READY = {name: Path(__file__).parents[1] / "ready" / name for name in ("en", "en-fast")}
_SIGNS_OF_A_MODEL = ("spansieve.json", "config.json", "tokenizer.json", "model.*", "unfinished.json")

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
        """Say whether the model has this file, which need not be downloaded to tell."""
        return self.find(file) is not None if isinstance(self._place, Path) else self._place.has(file)

    def find(self, file: str) -> Path | None:
        """Give one file of the model, downloaded if need be, or None if the model exists without it."""
        if not isinstance(self._place, Path):
            return self._place.find(file)
        return path if (path := settled(self._place) / file).is_file() else None

    def folder(self, files: Collection[str]) -> Path:
        """Give a local folder with those of these files that the model has. Name all that loading needs."""
        return settled(self._place) if isinstance(self._place, Path) else self._place.folder(files)

    @property
    def is_ready(self) -> bool:
        """A folder of that name wins, unless it is plainly no model: `en` often holds English documents."""
        return self.name in READY and not any(any(settled(Path(self.name)).glob(sign)) for sign in _SIGNS_OF_A_MODEL)

    @cached_property
    def _place(self) -> "Path | Snapshot":
        folder = Path(os.path.expanduser(self.name))  # noqa: PTH111  (Path's own raises for an unknown user)
        folder = READY[self.name] if self.is_ready else folder
        if folder.is_dir():
            if self.revision is not None:
                raise InputError(f"--revision is {quote(self.revision)}, but {folder} is a folder. Leave it out.")
            return folder
        if folder.exists() or not HUB_NAME.fullmatch(self.name):
            raise InputError(
                f"The {self.role} {quote(self.name, 300)} is not a folder. Give a model's folder, or its Hub name."
            )
        from spansieve.storage.snapshot import Snapshot  # the Hub's client is slow to import

        return Snapshot(self.name, self.revision, self.role)
