"""`predict` on a large file, through the command: two cores against one, and ten times the text.

python -m benchmarks.cores MODEL CORPUS [--copies N]

Needs Linux. Times include the start. Memory is the peak of the largest process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import spansieve
from benchmarks.against_spacy import typed_documents
from spansieve import Document


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--copies", type=int, default=20, help="of the corpus in the large file; a multiple of ten")
    arguments = parser.parse_args()
    (documents, words), available = typed_documents(arguments.corpus), sorted(os.sched_getaffinity(0))
    for copies, cores in ((arguments.copies // 10, 1), (arguments.copies, 1), (arguments.copies, 2)):
        with tempfile.TemporaryDirectory() as work:
            source, out = Path(work, "in.jsonl"), Path(work, "out.jsonl")
            spansieve.write((Document(each.text) for _ in range(copies) for each in documents), source)
            os.sched_setaffinity(0, available[:cores])
            began = perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "spansieve", "predict", arguments.model, source, "--out", out]
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("predict failed")
            seconds = perf_counter() - began
            print(f"{copies * words:,} words on {cores}: {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
