"""What this process has: its cores, and which of the two distributions, with torch or without."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """Fewer than the machine has under `taskset`, or under a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *(max(1, math.floor(quota)) for quota in _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    """In cores, of this process's control groups and those above them, in both versions of cgroups."""
    lines: list[str] = []
    with suppress(OSError):
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    for _, controllers, name in (line.split(":", 2) for line in lines):
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controllers / group
            with suppress(OSError, ValueError):  # "max" is no limit, and so is -1
                quota, period = map(int, " ".join((folder / file).read_text() for file in files).split())
                if quota > 0:
                    yield quota / period


_RUNTIME = "spansieve-runtime"


@cache
def _distribution() -> tuple[str, str]:
    from importlib import metadata  # slow to import

    found = next(iter(metadata.distributions(name="spansieve")), None) or metadata.distribution(_RUNTIME)
    return found.name, found.version


def version() -> str:
    return _distribution()[1]


def install_command(extra: str) -> str:
    """To be run in the repository's folder."""
    is_small = extra in ("serve", "tables") and _distribution()[0] == _RUNTIME
    return f"pip install '{'./runtime' if is_small else '.'}[{extra}]'"
