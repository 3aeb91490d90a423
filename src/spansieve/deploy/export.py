"""Exporting a model to a folder that predicts without torch."""

import logging
import re
import shutil
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any, Unpack

from spansieve.core.errors import InputError, import_extra
from spansieve.core.files import Location, replacing_together, scratch_beside
from spansieve.core.guard import check_output
from spansieve.deploy.export_check import ExportReport, check_float, check_int8, expected_of_int8
from spansieve.formats import Data, read
from spansieve.inference.onnx_backend import import_runtime
from spansieve.inference.pipeline import LoadedModel
from spansieve.models.loading import load_model
from spansieve.options.base import listing_options
from spansieve.options.jobs import ExportOptions
from spansieve.options.keywords import ExportKeywords
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.storage import export_folder, model_folder
from spansieve.storage.cards import export_card
from spansieve.storage.hub import ModelTags, Source, name_of
from spansieve.storage.sources import is_only_a_graph, model_files
from spansieve.training.progress import Progress

logger = logging.getLogger(__name__)

_NEEDED = (
    "jinja2",
    "numba",
    "numpy",
    "onnxruntime",
    "regex",
    "rich",
    "safetensors",
    "tokenizers",
    "typer",
    "filelock",
    "pyahocorasick",
)
_FEW_ENTITIES = 20


@listing_options(ExportOptions, ReadOptions)
def export(
    model: Location,
    *,
    out: Location,
    dev: Data | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[ExportKeywords],
) -> ExportReport:
    """Write `model` to the folder `out` as ONNX, and compare it with the original.

    `model`, `revision` and `model_tags` are as for `load`. `dev` is text to compare them on, labelled or not.

        print(spansieve.export("shipping", out="shipping-export").agreement)
    """
    rest: dict[str, Any] = dict(options)
    read_options = ReadOptions.take(rest)
    chosen, source, out = ExportOptions.of(rest), Source(name_of(model), revision, tags=model_tags), Path(out)
    _check_out(out, chosen.overwrite)
    written = [out / name for name in export_folder.FILES]
    check_output(out, [dev], also=written)
    if is_only_a_graph(source):
        raise InputError(f"{source.name} is an export already. Give the model that it was made from.")
    documents = [] if dev is None else list(read(dev, **read_options))
    if dev is not None and not documents:
        raise InputError("--dev has no documents. Give some text, labelled or not, or leave it out.")
    if "tolerance" in options and not (chosen.int8 and any(document.entities for document in documents)):
        raise InputError("--tolerance limits what --int8 loses on a labelled --dev. Give both, or leave it out.")
    import_runtime()
    for module in ("onnx", "onnxscript"):
        import_extra(module, "onnx", "Exporting")
    check_output(out, model_files(source), also=written)
    progress, hardware = Progress(chosen.quiet), HardwareOptions(device="cpu", threads=chosen.threads)
    progress.say(f"Loading {source.name}.")
    original = load_model(source, replace(hardware, precision="float32"))
    expected = expected_of_int8(original, documents) if chosen.int8 else []
    out.resolve().parent.mkdir(parents=True, exist_ok=True)
    with scratch_beside(out.resolve()) as work:
        in_float, in_int8 = work / "float", work / "int8"
        progress.say("Writing the ONNX graph.")
        _write_float(original, in_float)
        progress.say("Comparing it with the original.")
        report = check_float(original, load_model(Source(str(in_float)), hardware), [] if chosen.int8 else documents)
        if chosen.int8:
            progress.say("Quantising the encoder.")
            _write_int8(original, in_float, in_int8)
            progress.say("Comparing the int8 graph with the original.")
            quantised = load_model(Source(str(in_int8)), hardware)
            report = check_int8(original, quantised, expected, documents, chosen.tolerance)
        made = in_int8 if chosen.int8 else in_float
        (made / export_folder.REQUIREMENTS).write_text(_requirements(), encoding="utf-8")
        (made / model_folder.CARD).write_text(export_card(original.config.labels, chosen.int8, str(report)), "utf-8")
        _move(made, out)
    if chosen.int8 and not documents and report.entities < _FEW_ENTITIES:
        logger.warning("The model finds few entities in the English sample text, so give --dev for a real check.")
    return report


def _check_out(out: Path, overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"--out is {out}, which is a file. Give a folder.")
    if (out / export_folder.MANIFEST).exists():
        if not overwrite:
            raise InputError(f"{out} already holds an export. Choose another --out, or add --overwrite to replace it.")
    elif taken := [name for name in export_folder.FILES if (out / name).exists()]:
        raise InputError(f"{out} is no export, and its {taken[0]} would be lost. Choose another --out.")


def _write_float(original: LoadedModel, path: Path) -> None:
    from spansieve.deploy.onnx_graph import write_graph
    from spansieve.models.network import Network

    assert isinstance(original.backend, Network)
    path.mkdir(parents=True)
    write_graph(original.backend, path / export_folder.GRAPH)
    _complete(original, path, int8=False)


def _write_int8(original: LoadedModel, source: Path, path: Path) -> None:
    from spansieve.deploy.onnx_graph import quantise

    path.mkdir()
    quantise(source / export_folder.GRAPH, path / export_folder.GRAPH)
    _complete(original, path, int8=True)


def _complete(original: LoadedModel, path: Path, int8: bool) -> None:
    config, tokenizer, network = original.config, original.tokenizer, original.backend
    model = export_folder.ExportedModel(path, config, tokenizer, network.transitions(), int8, network.batching.packs)
    export_folder.write_export(model)


def _move(made: Path, out: Path) -> None:
    with replacing_together(out, export_folder.FILES) as new:
        for path in made.iterdir():
            shutil.move(path, new / path.name)


def _requirements() -> str:
    """Return spansieve's own version ranges, for the libraries that prediction needs."""
    ranges = {re.split(r"[^\w-]", line)[0]: line.partition(";")[0] for line in metadata.requires("spansieve") or ()}
    return "".join(f"{ranges[name].strip()}\n" for name in sorted(_NEEDED))
