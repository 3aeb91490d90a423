"""A study's stored results: one JSON Lines file, with a line for each finished run, and its rows for tables."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from spansieve.core.errors import InputError
from spansieve.core.files import write_text
from spansieve.options.settings import DEFAULTS, DEFAULTS_VERSION
from spansieve.storage.migrations import FORMAT_1_DEFAULTS
from spansieve.studies.plan import Run, dev_f1

FORMAT_VERSION = 2
_FORMAT_1_FILES = f"runs/{'[0-9a-f]' * 12}.json"  # one for each run, under the run's name
_REPORTED = ("corpus", "size", "settings", "used_settings", "history", "scores")

# run (its name); corpus, size, settings and tuned as planned; defaults at the time; sentences and used_settings as they
# turned out; history (the metrics log); scores (one for each decoder); disagreements; and graphs.
Result = Mapping[str, Any]


@dataclass(frozen=True)
class Results:
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / "runs.jsonl"

    def read(self) -> dict[str, Result]:
        """Return every stored result, by its run's name."""
        lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        results = (
            _parse(line, f"{self.path}:{number}", "Delete that line", ("run", *_REPORTED))
            for number, line in enumerate(lines, 1)
            if line.strip()
        )
        return {result["run"]: result for result in results}

    def migrate(self) -> None:
        """Copy in the results that format 1 kept as a file each. Those files stay."""
        stored = self.read()
        files = [path for path in sorted(self.folder.glob(_FORMAT_1_FILES)) if path.stem not in stored]
        if files:
            self._add({path.stem: _from_format_1(path) for path in files})

    def put(self, run: Run, measured: Result) -> None:
        planned = {"run": run.name, "corpus": run.dataset.name, "size": run.size, "settings": run.settings}
        planned |= {"tuned": run.tuned}
        defaults = DEFAULTS | {"defaults_version": DEFAULTS_VERSION}
        self._add({run.name: {"format_version": FORMAT_VERSION, **planned, "defaults": defaults, **measured}})
        self._failure(run).unlink(missing_ok=True)

    def put_failure(self, run: Run, report: str) -> Path:
        path = self._failure(run)
        path.parent.mkdir(exist_ok=True)
        write_text(path, f"{run}\n\n{report}")
        return path

    def _failure(self, run: Run) -> Path:
        return self.folder / "failures" / f"{run.name}.txt"

    def _add(self, results: dict[str, Result]) -> None:
        # The file is replaced whole, so a crash leaves no half line. The lock keeps what another study adds meanwhile.
        with FileLock(self.folder / ".runs.lock"):
            write_text(self.path, "".join(json.dumps(result) + "\n" for result in (self.read() | results).values()))


def _parse(text: bytes, place: str, remedy: str, keys: Sequence[str]) -> dict[str, Any]:
    try:
        result: dict[str, Any] = json.loads(text)
        version = result["format_version"]
        is_newer = version > FORMAT_VERSION
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{place} is damaged ({error}). {remedy}, and its run is made again.") from error
    if is_newer:
        raise InputError(f"{place} was written by a newer spansieve, in format {version}. Upgrade.")
    if missing := [key for key in keys if key not in result]:
        raise InputError(f"{place} is damaged (it lacks {', '.join(missing)}). {remedy}, and its run is made again.")
    return result


def _from_format_1(path: Path) -> Result:
    result = _parse(path.read_bytes(), str(path), "Delete the file", _REPORTED)
    return result | {"format_version": FORMAT_VERSION, "run": path.stem}


@dataclass(frozen=True)
class Row:
    choices: Mapping[str, Any]  # corpus, size, decoder and the settings that any run's plan gives
    scores: Mapping[str, Any]
    result: Result

    @property
    def graph_sizes(self) -> list[dict[str, float]]:
        """Those logged during training, in order."""
        return [size for line in self.result["history"] for size in line.get("graph_sizes", ())]

    def name(self, keys: Iterable[str]) -> str:
        named = (
            str(value) if key in ("corpus", "model", "span", "decoder") else f"{key}={value}"
            for key in keys
            if (value := self.choices[key]) is not None
        )
        return ", ".join(named) or "defaults"


def trials_of(results: Sequence[Result]) -> list[list[Result]]:
    """Group the results that differ in tuned settings alone, the best on dev first."""
    groups = defaultdict(list)
    for result in results:
        groups[json.dumps([result["corpus"], result["size"], result["settings"]], sort_keys=True)].append(result)
    return [sorted(group, key=dev_f1, reverse=True) for group in groups.values()]


def rows_of(results: Sequence[Result]) -> list[Row]:
    """Give a row for each run and decoder. A default that changed between runs counts as a choice of each."""
    defaults = [FORMAT_1_DEFAULTS | {"defaults_version": 1} | result.get("defaults", {}) for result in results]
    values = [(name, value) for own in defaults for name, value in own.items()]
    latest = dict(values)
    changed = [name for name, value in values if value != latest[name]]
    given = [name for result in results for name in result["settings"]]
    planned = list(dict.fromkeys(["model", "decoder", *given, *changed]))
    rows = []
    for result, own in zip(results, defaults, strict=True):
        chosen = {name: own.get(name) for name in changed} | result["settings"]
        # A default that follows the data or the encoder is no choice, so it shows as None.
        settings = {name: chosen.get(name) for name in planned} | {"model": result["used_settings"]["model"]}
        for scores in result["scores"]:
            choices = {"corpus": result["corpus"], "size": result["size"], **settings, "decoder": scores["decoder"]}
            rows.append(Row(choices, scores, result))
    return rows


def varying(rows: Sequence[Row], *without: str) -> list[str]:
    """Return the choices that tell the rows apart. Seeds are always averaged."""
    corpora = {row.choices["corpus"] for row in rows}

    def varies(key: str) -> bool:  # a setting that only follows the corpus adds nothing to the corpus's name
        pairs = {(row.choices["corpus"], row.choices[key]) for row in rows}
        return key == "model" or len(pairs) > (1 if key == "corpus" else len(corpora))

    return [key for key in rows[0].choices if key not in ("seed", *without) and varies(key)]


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.name(keys)].append(row)
    return groups


def once_per_run(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.scores is row.result["scores"][0]]
