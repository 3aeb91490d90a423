"""A study's stored results: one JSON file for each finished run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError
from spansieve.core.files import write_text
from spansieve.studies.plan import Run

FORMAT_VERSION = 1

# corpus, size and settings as planned; sentences and used_settings as they turned out; history (the metrics log);
# scores (one for each decoder); and disagreements.
Result = Mapping[str, Any]


@dataclass(frozen=True)
class Results:
    folder: Path

    def get(self, run: Run) -> Result | None:
        path = self._path(run, ".json")
        if not path.exists():
            return None
        try:
            result: Result = json.loads(path.read_bytes())
            is_newer = result["format_version"] > FORMAT_VERSION
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it, and its run is made again.") from error
        if is_newer:
            raise InputError(f"{path} was written by a newer spansieve. Upgrade.")
        return result

    def put(self, run: Run, measured: Result) -> None:
        result = {"corpus": run.dataset.name, "size": run.size, "settings": run.settings, **measured}
        write_text(self._path(run, ".json"), json.dumps({"format_version": FORMAT_VERSION, **result}) + "\n")
        self._path(run, ".failed.txt").unlink(missing_ok=True)

    def put_failure(self, run: Run, report: str) -> Path:
        write_text(self._path(run, ".failed.txt"), f"{run}\n\n{report}")
        return self._path(run, ".failed.txt")

    def _path(self, run: Run, suffix: str) -> Path:
        return self.folder / "runs" / f"{run.name}{suffix}"
