"""An exported network, run by ONNX Runtime."""

import os
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from spansieve.core.environment import usable_cores
from spansieve.core.errors import InputError, quote
from spansieve.inference.decoders.base import Floats, NamedScores, named_scores
from spansieve.options.prediction import HardwareOptions
from spansieve.storage.export_folder import FIRST_INPUT, GRAPH, LARGE_WEIGHTS, ExportedModel
from spansieve.storage.integrity import reporting_damage
from spansieve.text.batches import Batch, Batching
from spansieve.text.featurisers import Arrays, featuriser_of

_BATCH_PIECES = 512  # its matrices are packed in advance, so small batches cost little, and they stay in the cache
_LIGHT_BATCH_PIECES = 1536  # for an encoder so small that each batch's overhead counts
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]  # on a CPU it takes several times as long as the two steps that it joins


def import_runtime() -> Any:
    """Import ONNX Runtime with its usage reporting off. It reads the variable once, as it starts."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_module("onnxruntime")


def _default_threads() -> int:
    """Return the threads to ask for. With 0, ONNX Runtime starts one for each physical core, usable or not."""
    cores = usable_cores()
    return 0 if cores == os.cpu_count() else cores


class OnnxBackend:
    def __init__(self, model: ExportedModel, options: HardwareOptions) -> None:
        if options.device not in (None, "cpu") or options.precision is not None:
            given = (
                f"--precision is {quote(options.precision)}"
                if options.precision
                else f"--device is {quote(options.device)}"
            )
            raise InputError(
                f"{given}, but {model.path} is an export, which runs on the CPU in the precision it was made with. "
                "Leave the option out, or load the original model."
            )
        self._threads = options.threads
        with reporting_damage(model.path / GRAPH) as path:
            self._graph: Path | bytes = path.absolute()
            self._version = _version_of(path)
        self._session = self._open()
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]
        self._transitions, self._max_width = model.transitions, model.config.spec.max_width
        pieces = _LIGHT_BATCH_PIECES if model.config.spec.encoder.is_light else _BATCH_PIECES
        # Where batch neighbours would change a passage's scores, it gets none.
        self.batching = Batching(1 if model.depends_on_batch else pieces, model.packs)
        featuriser = featuriser_of(model.config.spec, model.tokenizer)
        # A featuriser that takes vectors back gets them as the last output.
        self._feeder = featuriser.feeder(self._session.get_outputs()[-1].shape[-1])
        self._first_input = featuriser.first_input

    def scores(self, batch: Batch, candidates_only: bool = False) -> NamedScores:
        outputs = self._feeder(batch.pieces, batch.mask, partial(self._run, batch))
        return named_scores(outputs, batch.firsts.shape, self._max_width)

    def _run(self, batch: Batch, arrays: Arrays) -> Arrays:
        arrays = arrays | {FIRST_INPUT: arrays[self._first_input]}
        inputs = {name: arrays[name] if name in arrays else _input(batch, name) for name in self._inputs}
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))

    def transitions(self) -> Floats:
        return self._transitions

    def __getstate__(self) -> dict[str, Any]:
        """A session cannot be pickled, so the graph goes in its place, unless its weights lie in a second file."""
        graph = self._graph
        if isinstance(graph, Path):
            if not graph.exists() or _version_of(graph) != self._version:
                raise InputError(f"{graph} has changed since it was loaded, so it cannot be pickled. Load it again.")
            graph = graph if graph.with_name(LARGE_WEIGHTS).exists() else graph.read_bytes()
        return vars(self) | {"_graph": graph, "_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._session = self._open()

    def _open(self) -> Any:
        runtime = import_runtime()
        settings = runtime.SessionOptions()
        settings.intra_op_num_threads = self._threads or _default_threads()
        settings.log_severity_level = 3
        settings.enable_mem_pattern = False  # it plans memory for a shape, and hardly two batches have the same
        with reporting_damage(self._graph) if isinstance(self._graph, Path) else nullcontext():
            return runtime.InferenceSession(
                self._graph, settings, providers=["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )


def _version_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _input(batch: Batch, name: str) -> Any:
    if name == "shapes":  # a graph of format 1 takes its one word feature, or zeros if it has none
        return batch.features.sum(axis=2)
    return getattr(batch, name)
