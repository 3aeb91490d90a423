"""The starter folder: what an encoder learnt of entities from many corpora, as a small change to its weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError, quote
from spansieve.core.files import replacing_together, settled
from spansieve.storage.integrity import read_versioned, reporting_damage, versioned
from spansieve.storage.tensors import Tensors, read_tensors, write_tensors

MANIFEST = "starter.json"
WEIGHTS = "starter.safetensors"
FILES = (MANIFEST, WEIGHTS)
SHIPPED = Path(__file__).parents[1] / "starters"


@dataclass(frozen=True)
class Starter:
    folder: Path
    encoder: str  # its name, for people
    encoder_parameters: int  # a quick first test, before the checksum
    encoder_checksum: int
    checksum: int

    def tensors(self) -> Tensors:
        with reporting_damage(self.folder / WEIGHTS) as path:
            stored = read_tensors(path)
            if stored.checksum != self.checksum:
                raise ValueError(f"it belongs to another {MANIFEST}")
        return stored.tensors


def write_starter(folder: Path, tensors: Tensors, manifest: Mapping[str, Any]) -> None:
    """`manifest` has the encoder's name, parameters and checksum, and whatever else is worth recording."""
    with replacing_together(folder, FILES) as new:
        checksum = write_tensors(new / WEIGHTS, tensors)
        (new / MANIFEST).write_text(versioned({**manifest, "checksum": checksum}), encoding="utf-8")


def read_starter(folder: Path) -> Starter:
    stored = read_versioned((folder := settled(folder)) / MANIFEST)
    with reporting_damage(folder / MANIFEST):
        return Starter(
            folder, *(stored[key] for key in ("encoder", "encoder_parameters", "encoder_checksum", "checksum"))
        )


def find_starters(choice: str) -> list[Starter]:
    """The starters that `--starter` leaves to choose from."""
    if choice in ("auto", "none"):
        return [read_starter(path.parent) for path in sorted(SHIPPED.glob(f"*/{MANIFEST}")) if choice == "auto"]
    if not (settled(folder := Path(choice).expanduser()) / MANIFEST).is_file():
        raise InputError(
            f"--starter is {quote(choice, 300)}, which has no {MANIFEST}. "
            "Give auto, none, or a folder that `pretrain` wrote."
        )
    return [read_starter(folder)]
