"""Time `spansieve check` on a file and on ten copies of it in one.

Usage: python -m benchmarks.reading FILE, where FILE is a column file or JSON Lines.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COPIES, RUNS = 10, 3


def seconds_to_check(path: Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "spansieve", "check", str(path)], check=True, capture_output=True)
    return time.perf_counter() - started


def main(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        larger = Path(folder) / path.name
        larger.write_bytes((path.read_bytes() + b"\n") * COPIES)
        # In turns, so that a busy moment does not fall on one size only.
        runs = [(seconds_to_check(path), seconds_to_check(larger)) for _ in range(RUNS)]
    once, copied = (statistics.median(times) for times in zip(*runs, strict=True))
    print(f"median of {RUNS}: {once:.2f} s; {COPIES} copies {copied:.2f} s, which is {copied / once:.1f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
