"""A study's plan: a TOML file that stands for a list of runs."""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError, quote, suggest
from spansieve.options.models import DECODERS, MODELS
from spansieve.options.settings import DEFAULTS, split_settings, take_settings
from spansieve.studies.datasets import Dataset, read_dataset

_SECTIONS = ("corpora", "settings", "grid")


@dataclass(frozen=True)
class Run:
    dataset: Dataset
    size: int | None  # training sentences; None is all of them
    settings: Mapping[str, Any]  # those that the plan gives
    tuned: Mapping[str, Any] = field(default_factory=dict)  # those that are tried, or that dev chose
    trials: tuple["Run", ...] = ()  # the runs that must choose them first

    def settled(self, stored: Mapping[str, Any]) -> "Run | None":
        """Return the run with the settings of its best trial, or None while a trial has no result."""
        if not self.trials:
            return self
        if any(trial.name not in stored for trial in self.trials):
            return None
        best = max(self.trials, key=lambda trial: dev_f1(stored[trial.name]))
        return replace(self, tuned=best.tuned, trials=())

    @property
    def all_settings(self) -> dict[str, Any]:
        return {**self.settings, **self.tuned}

    @property
    def name(self) -> str:
        """A name that is the same for the same data and settings, wherever in a plan they stand."""
        facts = json.dumps([self.dataset.name, self.dataset.fingerprint, self.size, self.all_settings], sort_keys=True)
        return hashlib.sha256(facts.encode()).hexdigest()[:12]

    @property
    def decoders(self) -> tuple[str | None, ...]:
        """The decoders to score. They share one trained model, so one that has a choice is tried with them all."""
        settings = DEFAULTS | dict(self.settings)
        return DECODERS if "decoder" in MODELS[settings["model"]].settings and not settings["nested"] else (None,)

    def __str__(self) -> str:
        settings = {**({"size": self.size} if self.size else {}), **self.all_settings}
        return " ".join([self.dataset.name, *(f"{name}={value}" for name, value in settings.items())])


def dev_f1(result: Mapping[str, Any]) -> float:
    """Return what trials are judged by: the dev F1 of the best decoder."""
    return float(max(scores["dev"]["f1"] for scores in result["scores"]))


def read_plan(path: Path, data: Path | None) -> list[Run]:
    """Return every run, with all data read and all settings checked."""
    # Files are found from `data`, or else beside the plan.
    try:
        plan = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}. Give a study's plan, in TOML.") from error
    place = "the top"
    try:
        for name in plan:
            if name not in _SECTIONS:
                raise InputError(f"a plan has no section {quote(name)}. {suggest(name, _SECTIONS)}")
        if not plan.get("corpora"):
            raise InputError('there is no corpus. Add [corpora.NAME] with train = "FILE".')
        datasets, defaults = {}, {}
        for name, entry in _table(plan["corpora"]).items():
            place = f"[corpora.{name}]"
            entry = _keys(entry)
            defaults[name] = {"size": "all"} | _keys(plan.get("settings", {})) | take_settings(entry)
            defaults[name]["size"] = entry.pop("size", defaults[name]["size"])
            datasets[name] = read_dataset(name, entry, data or path.parent)
        runs: dict[str, Run] = {}
        grids = plan.get("grid", [{}])
        for number, grid in enumerate(grids if isinstance(grids, list) else [grids], 1):
            place = f"[settings] or [[grid]] number {number}"
            grid = _keys(grid)
            for corpus in map(str, _choices("corpus", grid.pop("corpus", list(datasets)))):
                if corpus not in datasets:
                    raise InputError(f"there is no corpus {quote(corpus)}. {suggest(corpus, datasets)}")
                runs |= {run.name: run for run in _expand(datasets[corpus], defaults[corpus] | grid)}
    except InputError as error:
        raise InputError(f"{path}, {place}: {error}") from error
    return list(runs.values())


def _expand(dataset: Dataset, grid: dict[str, Any]) -> Iterator[Run]:
    """Yield a run for each combination of values, any of which may be a list. The first one is tuned for all."""
    if "decoder" in grid:
        raise InputError("a local model is scored with every decoder, from one training. Leave decoder out.")
    tune = _keys(grid.pop("tune", {}))
    if fixed := tune.keys() & {"seed", "size", "decoder", "model"}:
        raise InputError(f"{min(fixed)} cannot be tuned. Give it in the grid, outside tune.")
    trials: tuple[Run, ...] = ()
    for settings in _combinations({name: value for name, value in grid.items() if name not in tune}):
        run = Run(dataset, dataset.checked_size(settings.pop("size")), settings)
        for tuned in _combinations(tune):
            split_settings(settings | tuned)
        if tune and not trials:
            trials = tuple(replace(run, tuned=tuned) for tuned in _combinations(tune))
        yield replace(run, trials=trials)


def _combinations(grid: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for values in product(*(_choices(name, value) for name, value in grid.items())):
        yield dict(zip(grid, values, strict=True))


def _choices(name: str, value: Any) -> list[Any]:
    if value == []:
        raise InputError(f"{name} is an empty list, which gives no runs. Give it a value, or leave it out.")
    return value if isinstance(value, list) else [value]


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{quote(value)} stands where a table of `name = value` lines belongs.")
    return value


def _keys(value: Any) -> dict[str, Any]:
    return {name.replace("-", "_"): each for name, each in _table(value).items()}
