"""What a caller asks of a training run, gathered from keywords, a TOML file and any earlier run."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError, quote, suggest
from spansieve.options.base import flag
from spansieve.options.prediction import RunOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.settings import Settings, TrainOptions
from spansieve.storage import model_folder
from spansieve.storage.hub import Source
from spansieve.storage.sources import is_export
from spansieve.training.run_folder import RunFolder

_GROUPS = (Settings, TrainOptions, RunOptions, ReadOptions)
# With --init, the first of these are fixed by the old model's weights, and the others start from its values.
_FIXED_BY_INIT = (
    "encoder",
    "model",
    "span",
    "hidden_size",
    "word_evidence",
    "nested",
    "global_loss",
    "span_selection",
    "word_shape",
)
_TAKEN_FROM_INIT = ("transitions", "free_null", "decoder", "context", "null_weight")


@dataclass(frozen=True)
class Request:
    folder: RunFolder
    settings: Settings  # still with None where the data or the encoder decides
    training: TrainOptions
    running: RunOptions
    reading: Mapping[str, Any]
    init: Path | None


def make_request(out: Path, config: Path | None, keywords: Mapping[str, Any], **defaults: Any) -> Request:
    values = _read_toml(config) | _known(keywords, "")
    training = TrainOptions(**TrainOptions.take(values))
    run_folder = RunFolder(out)
    run_folder.check_free(training)
    given = Settings.take(values)
    earlier = run_folder.record() if training.resume else None
    if earlier is not None:
        given = _agreeing(given, earlier["settings"], f"the run in {out}", "Leave it out, or start a new run.")
    init = _find_init(str(given["init"]), out) if given.get("init") else None
    if init is not None:
        old = asdict(model_folder.read_config(init).settings)
        fixed = {name: old[name] for name in _FIXED_BY_INIT}
        given = {name: old[name] for name in _TAKEN_FROM_INIT} | _agreeing(given, fixed, str(init), "Leave it out.")
    return Request(
        run_folder, Settings(**defaults | given), training, RunOptions(**RunOptions.take(values)), values, init
    )


def _read_toml(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}. Give a TOML file with lines such as: epochs = 10") from error
    return _known({name.replace("-", "_"): value for name, value in values.items()}, f"{path}: ")


def _known(values: Mapping[str, Any], place: str) -> dict[str, Any]:
    names = [name for group in _GROUPS for name in group.names()]
    for name in values:
        if name not in names:
            raise InputError(f"{place}there is no training option {quote(name)}. {suggest(name, names)}")
    return {name: str(v) if isinstance(v, Path) else v for name, v in values.items() if v is not None}


def _agreeing(given: Mapping[str, Any], fixed: Mapping[str, Any], owner: str, remedy: str) -> dict[str, Any]:
    for name, value in given.items():
        if fixed.get(name, value) != value:
            had = "its default" if fixed[name] is None else quote(fixed[name])
            raise InputError(f"{flag(name)} is {quote(value)}, but {owner} has {had}. {remedy}")
    return {**given, **fixed}


def _find_init(name: str, out: Path) -> Path:
    source = Source(name)
    if is_export(source):
        raise InputError(f"--init is {quote(name)}, which is an export. Give the model that it was made from.")
    if source.find(model_folder.CONFIG) is None:
        raise InputError(f"--init is {quote(name)}, which is not a spansieve model. Give other models as --encoder.")
    path = source.folder(model_folder.FILES)
    if path.resolve() == out.resolve():
        raise InputError(f"--init and --out are both {out}. Resuming needs the old model, so choose another --out.")
    return path
