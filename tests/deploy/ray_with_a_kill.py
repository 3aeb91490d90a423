"""Run by test_corpus.py: MODEL INPUT OUT. Kills one of its own two workers once the first results are written."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import ray
from ray._private import state

import spansieve


def workers():
    return [actor for actor in state.actors().values() if "MapWorker" in actor["ActorClassName"]]


def kill_one(out):
    while not any(out.glob("*.parquet")) or [actor["State"] for actor in workers()] != ["ALIVE"] * 2:
        time.sleep(0.02)
    os.kill(workers()[0]["Pid"], signal.SIGKILL)


if __name__ == "__main__":
    model, source, out = map(Path, sys.argv[1:])
    ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200_000_000)
    threading.Thread(target=kill_one, args=[out], daemon=True).start()
    spansieve.predict_corpus(model, source, out=out, workers=2)
    print("restarts:", sum(int(actor["NumRestarts"]) for actor in workers()))
