"""How time grows with the length of one text, and memory with the length of a stream.

python -m benchmarks.scaling MODEL CORPUS
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from time import perf_counter

import spansieve


def seconds(model: spansieve.Recognizer, text: str) -> float:
    times = []
    for _ in range(2):
        began = perf_counter()
        model.predict(text)
        times.append(perf_counter() - began)
    return min(times)


def peak_megabytes(model: str, lines: list[str], count: int) -> float:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stream:
        stream.writelines(f"{line}\n" for line in islice(cycle(lines), count))
        stream.seek(0)
        command = [sys.executable, "-m", "spansieve", "predict", model, "-", "--lines"]
        process = subprocess.Popen(command, stdin=stream, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("predict failed")
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    arguments = parser.parse_args()
    lines = [line for document in spansieve.read(arguments.corpus) for line in document.text.splitlines()]
    # First, because a child's peak starts from its parent's size.
    short, long = (peak_megabytes(arguments.model, lines, count) for count in (2_000, 20_000))
    print(f"Stream of 2,000 and 20,000 lines: peak memory {short:.0f} and {long:.0f} MB ({long / short:.2f}×)")

    model = spansieve.load(arguments.model)
    prose = "\n".join(lines[:200]) + "\n"
    for name, text in {
        "Prose": prose,
        "One unbroken sentence": " ".join(filter(str.isalpha, prose.split())) + " ",
    }.items():
        once, tenfold = seconds(model, text), seconds(model, text * 10)
        times = f"{once:.2f} and {tenfold:.2f} s ({tenfold / once:.1f}×)"
        print(f"{name}, {len(text.split()):,} words and ten times that: {times}")


if __name__ == "__main__":
    main()
