"""The ready models: int8 exports in the package, from which torch can take the weights too.

Their graph's large weights lie in a safetensors file, beside the small ones and under torch's names.
"""

import json
from pathlib import Path

from spansieve.storage.export_folder import LARGE_WEIGHTS, read_export
from spansieve.storage.integrity import reporting_damage
from spansieve.storage.model_folder import ENCODER, StoredModel
from spansieve.storage.tensors import read_tensors

SCALES = "/scales"  # ends the name of what multiplies a rounded tensor


def keeps_weights(folder: Path) -> bool:
    return (folder / ENCODER).exists() and (folder / LARGE_WEIGHTS).exists()


def read_weights(folder: Path) -> StoredModel:
    export = read_export(folder)
    with reporting_damage(folder / ENCODER) as path:
        encoder = dict(json.loads(path.read_bytes()))
    with reporting_damage(folder / LARGE_WEIGHTS) as path:
        weights = dict(read_tensors(path).tensors)
    for name in [name.removesuffix(SCALES) for name in weights if name.endswith(SCALES)]:
        scales = weights.pop(name + SCALES)
        # A table has a scale for each row. A matrix is stored as the graph takes it, which is transposed.
        weights[name] = weights[name] * scales if scales.ndim == 2 else (weights[name] * scales).T.copy()
    return StoredModel(export.config, export.tokenizer, encoder, weights)
