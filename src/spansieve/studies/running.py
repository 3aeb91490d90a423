"""Carrying out a plan."""

import logging
import sys
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from spansieve.core.errors import InputError, SpansieveError
from spansieve.core.escaping import for_terminal
from spansieve.studies.plan import Run
from spansieve.studies.report import write_report
from spansieve.studies.results import Result, Results
from spansieve.training.job import check_alone
from spansieve.training.progress import duration

logger = logging.getLogger(__name__)


class Measuring(Protocol):
    def measure(self, run: Run) -> Result: ...

    def tidy(self, run: Run) -> None:
        """Remove what is not needed once the result is stored."""


def run_study(runs: Sequence[Run], out: Path, measurer: Measuring) -> None:
    """Make the runs that have no stored result yet. The report is written even if the study is stopped."""
    check_alone("A study")
    results, failed = Results(out), set[str]()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out is {out}, where no folder can be made ({error.strerror}). Choose another.") from error
    results.migrate()
    trials = {run.trials[0].name: run.trials for run in runs if run.trials}
    total = len(runs) + sum(len(own) - 1 for own in trials.values())  # the best trial is one of the runs
    done, waiting = _progress(runs, results.read())
    print(f"{total} runs, of which {len(done)} are done.", file=sys.stderr)
    try:
        while untried := [run for run in waiting if run.name not in failed]:
            with _claimed(untried, out) as run:
                if run is not None and run.name not in results.read():  # another process may just have ended it
                    number = len(done) + len(failed) + 1
                    print(for_terminal(f"Run {number} of {total}: {run}"), file=sys.stderr, flush=True)
                    if not _make(run, measurer, results):
                        failed.add(run.name)
            done, waiting = _progress(runs, results.read())
    finally:
        done, _ = _progress(runs, stored := results.read())
        write_report([{**stored[run.name], "settings": run.settings, "tuned": run.tuned} for run in done], total, out)
    if failed:
        raise SpansieveError(f"{len(failed)} of {total} runs failed. The same command tries them again.")


def _progress(runs: Sequence[Run], stored: Mapping[str, Result]) -> tuple[list[Run], list[Run]]:
    """Return the runs that are done, and those that can be made now. Trials come first."""
    trials = [trial for run in runs for trial in run.trials]
    known = {run.name: run for run in [*trials, *filter(None, (run.settled(stored) for run in runs))]}
    done = [run for name, run in known.items() if name in stored]
    return done, [run for name, run in known.items() if name not in stored]


@contextmanager
def _claimed(waiting: Sequence[Run], out: Path) -> Iterator[Run | None]:
    """Hold the first run that no other process is making. If there is none, give them a moment."""
    for run in waiting:
        path = out / f".{run.name}.lock"
        try:
            held = FileLock(path).acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield run
        with suppress(OSError):  # on Windows, another process may have it open
            path.unlink()
        return
    time.sleep(1)
    yield None


def _make(run: Run, measurer: Measuring, results: Results) -> bool:
    began = time.monotonic()
    try:
        result = measurer.measure(run)
    except Exception as error:  # whatever ends one run must not end the rest
        logger.warning(f"  Failed: {error} (see {results.put_failure(run, traceback.format_exc())})")
        return False
    results.put(run, result)
    measurer.tidy(run)
    scores = " / ".join(f"{100 * each['dev']['f1']:.1f}" for each in result["scores"])
    print(f"  Dev F1 {scores}, in {duration(time.monotonic() - began)}.", file=sys.stderr, flush=True)
    return True
