"""Safetensors files with a checksum, since the format alone would not notice altered numbers."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

Tensors = Mapping[str, NDArray[Any]]


def write_tensors(path: Path, tensors: Tensors, notes: Mapping[str, Any] | None = None) -> None:
    # One key, because several would be written in a different order each time.
    metadata = {"spansieve": json.dumps({"crc32": _checksum(tensors), "notes": notes or {}})}
    path.touch()
    mode = path.stat().st_mode
    try:
        save_file(dict(tensors), path, metadata)
    except SafetensorError as error:  # how it reports a full disk
        raise OSError(str(error)) from error
    path.chmod(mode)  # safetensors would leave the file readable by its owner alone


def read_tensors(path: Path) -> tuple[Tensors, dict[str, Any]]:
    """The tensors and their notes. Raises ValueError if the file is damaged."""
    try:
        with safe_open(path, "numpy") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata = json.loads((file.metadata() or {}).get("spansieve", "{}"))
    except SafetensorError as error:
        raise ValueError(str(error)) from error
    if metadata and metadata["crc32"] != _checksum(tensors):
        raise ValueError("its contents do not match its checksum")
    return tensors, metadata.get("notes", {})


def _checksum(tensors: Tensors) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(np.ascontiguousarray(tensors[name]).data, checksum)
    return checksum
