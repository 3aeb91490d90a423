"""The page's button that trains the full model, in a process of its own."""

import re
import shlex
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path
from typing import Any

from spansieve.core.environment import usable_cores

_UPDATE = re.compile(r"Epoch .*, update ([\d,]+) of ([\d,]+)")
_KEPT_LINES = 6


class Trainer:
    def __init__(self, labels: Path, options: dict[str, Any]) -> None:
        """`options` are flags of `train`."""
        self._labels, self._lock = labels, threading.Lock()
        self._options = {"threads": max(usable_cores() - 1, 1)} | options
        self._process: subprocess.Popen[str] | None = None
        self.state: dict[str, Any] = {"status": "idle"}

    def start(self) -> None:
        """Train into a new folder beside the labels. While one run goes on, no other starts."""
        with self._lock:
            if self.state["status"] == "training":
                return
            names = (f"{self._labels.stem}-model{f'-{number}' * (number > 1)}" for number in count(1))
            folder = next(path for path in map(self._labels.with_name, names) if not path.exists())
            flags = [f"--{name}={value}" for name, value in (self._options | {"out": folder}).items()]
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "spansieve.cli.background", "train", *flags, "--", str(self._labels)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
            self.state = {"status": "training", "share": 0.0, "lines": []}
            threading.Thread(target=self._follow, args=(process, folder), daemon=True).start()

    def close(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process.wait()

    def _follow(self, process: subprocess.Popen[str], folder: Path) -> None:
        with process:
            for line in process.stdout or ():
                if update := _UPDATE.match(line):
                    done, total = (int(each.replace(",", "")) for each in update.groups())
                    self.state = self.state | {"share": done / total}
                else:
                    self.state = self.state | {"lines": [*self.state["lines"], line.strip()][-_KEPT_LINES:]}
            is_done = process.wait() == 0
        command = f"spansieve predict {shlex.quote(str(folder))} FILES --out found.jsonl"
        self.state = self.state | ({"status": "done", "command": command} if is_done else {"status": "failed"})
