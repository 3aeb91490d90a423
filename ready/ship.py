"""From a trained model's folder to the ready model in the package: rounded, calibrated, and with its weights once."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.external_data_helper import set_external_data

import spansieve
from benchmarks import english
from ready.teach import LABELS
from spansieve.deploy.quantisation import in_int8
from spansieve.evaluation.calibration import Calibration
from spansieve.storage.export_folder import GRAPH, LARGE_WEIGHTS, read_export, write_export
from spansieve.storage.model_folder import ENCODER, read_model
from spansieve.storage.ready import SCALES
from spansieve.storage.tensors import write_tensors

_UNMASKED = LABELS[LABELS.index("LAW") :]  # they name nobody, and a document is of little use without them


def ship(trained: Path, out: Path, corpora: Path) -> None:
    """The card in `out` stays as it is: `benchmarks.ready` measures the figures for it."""
    dev = [sentence for sentences in english.sentences(corpora, "dev").values() for sentence in sentences]
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as work:
        unlabelled = [spansieve.Document(sentence.text) for sentence in dev[::5]]
        print(spansieve.export(trained, out=work, int8=True, dev=unlabelled))
        export = read_export(Path(work))
        export = replace(export, path=out, config=replace(export.config, unmasked=_UNMASKED))
        _write_graph(onnx.load(Path(work, GRAPH)), trained, out)
    shutil.copyfile(trained / ENCODER, out / ENCODER)
    write_export(export)
    write_export(replace(export, config=replace(export.config, calibration=_calibration(out, dev))))


def _write_graph(model: onnx.ModelProto, trained: Path, out: Path) -> None:
    """Store torch's weights, rounded wherever the graph has them so, and point the graph at those."""
    rounded = {
        numpy_helper.to_array(each).tobytes(): each for each in model.graph.initializer if each.data_type == each.INT8
    }
    stored, shared = {}, {}
    for name, weights in read_model(trained).weights.items():
        stored[name] = weights
        for integers, scales in (in_int8(weights, True), in_int8(weights.T, False)) if weights.ndim == 2 else ():
            if initializer := rounded.get(integers.tobytes()):
                stored[name], stored[name + SCALES], shared[name] = np.ascontiguousarray(integers), scales, initializer
    write_tensors(out / LARGE_WEIGHTS, stored)
    with (out / LARGE_WEIGHTS).open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        for name, initializer in shared.items():
            start, end = header[name]["data_offsets"]
            set_external_data(initializer, LARGE_WEIGHTS, file.tell() + start, end - start)
            initializer.ClearField("raw_data")
    (out / GRAPH).write_bytes(model.SerializeToString())


def _calibration(model: Path, dev: list[spansieve.Document]) -> Calibration:
    """Fit it to people's labels on text of other kinds than it learnt from. They have only the three coarse types."""
    return Calibration.fit(*zip(*english.scored(dev, spansieve.load(model).annotate(dev)), strict=True))
