"""Prediction over a large corpus, on Ray Data."""

import logging
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from spansieve import api
from spansieve.core.errors import InputError, SpansieveError, import_extra, quote
from spansieve.core.files import Location
from spansieve.core.guard import check_output
from spansieve.formats.common.problems import Warnings, left_out
from spansieve.formats.plan import Input, existing, plan_inputs
from spansieve.inference.rules import with_rules_read
from spansieve.options.base import listing_options
from spansieve.options.jobs import CorpusOptions
from spansieve.options.keywords import CorpusKeywords
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions
from spansieve.storage.hub import ModelTags, Source, name_of

logger = logging.getLogger(__name__)

_SHOWN_FAILURES = 20
_MOST_TASKS = 1000  # of reading; many small files share one
_BLOCKS_A_WORKER, _SMALLEST_BLOCK, _LARGEST_BLOCK = 8, 16_000, 4_000_000
# Reading and writing cost little beside the model. If they asked for a CPU, workers on every CPU would starve them.
_LIGHT = {"num_cpus": 0}
_FINISHED = "_SUCCESS"  # the usual mark; readers of Parquet folders pass over names that start with an underscore


@dataclass(frozen=True)
class CorpusReport:
    records: int
    failed: int  # their rows have an `error`


@listing_options(CorpusOptions, PredictOptions, HardwareOptions, ReadOptions)
def predict_corpus(
    model: Location,
    *inputs: Location,
    out: Location,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[CorpusKeywords],
) -> CorpusReport:
    """Tag the files or folders of `inputs` on Ray, into the new folder `out`, as Parquet.

    Each worker loads `model`, with `revision` and `model_tags` as for `load`. If Ray is running already, it is used.

        spansieve.predict_corpus("en-fast", "reports/", out="tagged", workers=2)
    """
    rest: dict[str, Any] = dict(options)
    hardware, predict_options = HardwareOptions.take(rest), PredictOptions.take(rest)
    read_options, warnings = ReadOptions(**ReadOptions.take(rest)), Warnings()
    chosen, out = CorpusOptions.of(rest), Path(out).absolute()
    if not inputs or any(each == "-" or not (existing(each).is_file() or Path(each).is_dir()) for each in inputs):
        raise InputError("Give files or folders that every machine sees.")
    plan = plan_inputs(list(dict.fromkeys(inputs)), read_options, warnings.add)
    # A bad record of JSON Lines or Parquet fails alone, so only the other tables need checking.
    replace(plan, inputs=[each for each in plan.inputs if each.format not in ("json", "parquet")]).check()
    warnings.summarise()
    files = [replace(each, origin=Path(each.name).absolute()) for each in plan.inputs]
    if predict_options.get("rules") is not None:  # read here, so that the workers need not see the file
        predict_options["rules"] = with_rules_read(PredictOptions.of(predict_options)).rules
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"--out is {out}, which is not an empty folder. New rows would mix with it: choose another.")
    check_output(out, inputs, outside=True)
    threads, device = HardwareOptions.of(hardware).threads or 1, hardware.get("device") or "cpu"
    if device not in ("cpu", "cuda"):
        raise InputError(f"--device is {quote(device)}. Give cpu, or cuda for a GPU that Ray assigns to each worker.")
    name = name_of(model)
    name = str(Path(name).absolute()) if Path(name).is_dir() and not Source(name).is_ready else name
    which: dict[str, Any] = {"revision": revision, "model_tags": model_tags}
    # Fail here, and not in every worker. This machine need not have a GPU.
    api.load(name, **which, precision=hardware.get("precision")).annotate([], **predict_options)
    with _ray(chosen.address) as ray:
        from spansieve.deploy import corpus_rows as rows

        loading, on_gpu = {**hardware, "device": device, "threads": threads, **which}, device == "cuda"
        workers = _worker_count(ray.cluster_resources(), chosen.workers, threads, on_gpu)
        paths = ray.data.from_items(list(map(pickle.dumps, files)), override_num_blocks=min(len(files), _MOST_TASKS))
        records = paths.map_batches(rows.read_records, batch_size=1, batch_format="pyarrow", **_LIGHT)
        tagged = records.map_batches(
            rows.Worker,
            fn_constructor_args=(name, loading, predict_options),
            compute=ray.data.ActorPoolStrategy(size=workers),
            batch_size=rows.ROWS,
            batch_format="pyarrow",
            num_cpus=threads,
            num_gpus=int(on_gpu),
        )
        tagged.context.target_max_block_size = _block_bytes(files, workers)
        try:
            out.mkdir(parents=True, exist_ok=True)
            tagged.write_parquet(str(out), ray_remote_args=_LIGHT)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise SpansieveError(f"The job failed, and {out} is incomplete: {cause}") from error
    report = _report(out, warnings)
    if report.failed == report.records:
        raise InputError(f"None of the {report.records:,} records could be tagged. Mend the cause, and delete {out}.")
    (out / _FINISHED).touch()
    return report


@contextmanager
def _ray(address: str | None) -> Iterator[Any]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address is None:  # despite its name, this makes Ray use loopback on any system; it is read on import
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import_extra("ray.data", "ray", "Prediction over a corpus")
    import ray

    if ray.is_initialized():
        yield ray
        return
    try:
        ray.init(address or "local", include_dashboard=None if address else False, logging_level=logging.WARNING)
    except (ConnectionError, ValueError) as error:
        raise InputError(
            f"Cannot start or join Ray at {quote(address or 'local')}: {error} Check --address."
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _worker_count(resources: dict[str, float], wanted: int | None, threads: int, on_gpu: bool) -> int:
    room = int(resources.get("CPU", 0) // threads)
    room = min(room, int(resources.get("GPU", 0))) if on_gpu else room
    if (wanted or 1) > room:  # Ray would wait for ever
        raise InputError(
            f"The cluster has room for {room} workers of {threads} threads{' and a GPU' * on_gpu}, not {wanted or 1}. "
            "Lower --workers or --threads."
        )
    return wanted or room


def _block_bytes(files: Sequence[Input], workers: int) -> int:
    """The size of one worker's task. Ray's usual 128 MB would be hours of work, and leave the others idle."""
    share = sum(Path(file.name).stat().st_size for file in files) // (_BLOCKS_A_WORKER * workers)
    return min(max(share, _SMALLEST_BLOCK), _LARGEST_BLOCK)


def _report(out: Path, warnings: Warnings) -> CorpusReport:
    from pyarrow import dataset

    from spansieve.deploy.corpus_rows import SCHEMA

    written = dataset.dataset(out, SCHEMA)
    has_failed = dataset.field("error").is_valid()
    is_file = has_failed & dataset.field("text").is_null() & dataset.field("extra").is_null()
    for error in written.to_table(columns=["error"], filter=is_file)["error"].to_pylist():
        warnings.add(left_out(error))
    failures = written.scanner(columns=["id", "source", "error"], filter=has_failed & ~is_file)
    for row in failures.head(_SHOWN_FAILURES).to_pylist():
        logger.warning(f"{row['source']}{'' if row['id'] is None else ', id ' + quote(row['id'])}: {row['error']}")
    return CorpusReport(written.count_rows(), written.count_rows(filter=has_failed))
