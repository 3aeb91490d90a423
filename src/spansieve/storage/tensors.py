"""Safetensors files with a checksum, since the format alone would not notice altered numbers."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

Tensors = Mapping[str, NDArray[Any]]


class TensorFile(NamedTuple):
    tensors: Tensors
    notes: dict[str, Any]
    checksum: int


def write_tensors(path: Path, tensors: Tensors, notes: Mapping[str, Any] | None = None) -> int:
    """Write the tensors, and return their checksum."""
    checksum = checksum_of(tensors)
    # One key, because several would be written in a different order each time.
    metadata = {"spansieve": json.dumps({"crc32": checksum, "notes": notes or {}})}
    path.touch()
    mode = path.stat().st_mode
    try:
        save_file(dict(tensors), path, metadata)
    except SafetensorError as error:  # how it reports a full disk
        raise OSError(str(error)) from error
    path.chmod(mode)  # safetensors would leave the file readable by its owner alone
    return checksum


def read_tensors(path: Path) -> TensorFile:
    """Raises ValueError if the file is damaged."""
    try:
        with safe_open(path, "numpy") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata = json.loads((file.metadata() or {}).get("spansieve", "{}"))
    except SafetensorError as error:
        raise ValueError(str(error)) from error
    checksum = checksum_of(tensors)
    if metadata and metadata["crc32"] != checksum:
        raise ValueError("its contents do not match its checksum")
    return TensorFile(tensors, metadata.get("notes", {}), checksum)


def checksum_of(tensors: Tensors) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(np.ascontiguousarray(tensors[name]).data, checksum)
    return checksum
