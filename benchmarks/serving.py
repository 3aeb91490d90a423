"""A real server on loopback: its throughput beside `predict`'s, and what it does under overload. Needs Linux.

python -m benchmarks.serving MODEL CONLL_FILE
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import spansieve
from benchmarks.typed import typed_sentences

REQUESTS, CLIENTS = 2000, 32
ROUNDS = 5  # `predict` and the server take turns, since a machine's speed drifts
FLOODS, FLOOD_CLIENTS, FLOOD_REQUESTS = 10, 400, 5000


class Answer(NamedTuple):
    status: int
    seconds: float
    body: Any


def send(address: str, texts: list[str], clients: int) -> list[Answer]:
    """One text a request. Each client keeps its connection, and sends again as soon as it has its answer."""
    own = threading.local()

    def ask(text: str) -> Answer:
        own.connection = connection = getattr(own, "connection", None) or http.client.HTTPConnection(address)
        began = perf_counter()
        body = json.dumps({"texts": [text]}).encode()
        connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return Answer(response.status, perf_counter() - began, json.loads(response.read()))

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(ask, texts))


def predict(model: spansieve.Recognizer, texts: list[str], **options: int) -> tuple[float, list[list[Any]]]:
    began = perf_counter()
    found = [[(e.start, e.end, e.label) for e in entities] for entities in model.predict(texts, **options)]
    return perf_counter() - began, found


def compare(model: spansieve.Recognizer, address: str, texts: list[str]) -> float:
    """The server's throughput as a share of `predict`'s."""
    batch_seconds, expected = predict(model, texts)
    print(f"predict: {len(texts) / batch_seconds:.0f} texts a second", end="; ")
    if model._model.backend.depends_on_batch:  # then the server answers each text alone
        alone_seconds, expected = predict(model, texts, look_ahead=1)
        print(f"with --look-ahead 1: {len(texts) / alone_seconds:.0f}", end="; ")
    began = perf_counter()
    answers = send(address, texts, CLIENTS)
    seconds = perf_counter() - began
    found = [[(e["start"], e["end"], e["label"]) for e in a.body["results"][0]["entities"]] for a in answers]
    right = sum(one == other for one, other in zip(found, expected, strict=True))
    print(f"server: {len(texts) / seconds:.0f}, which is {batch_seconds / seconds:.0%}; {right:,} the same")
    return batch_seconds / seconds


def flood(address: str, texts: list[str], pid: int) -> None:
    answers = send(address, list(islice(cycle(texts), FLOOD_REQUESTS)), FLOOD_CLIENTS)
    refusal = 1000 * median(answer.seconds for answer in answers if answer.status == 503)
    counts = dict(Counter(answer.status for answer in answers))
    print(f"overload: {counts}; a refusal takes {refusal:.0f} ms; {megabytes(pid):.0f} MB")


def megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    arguments = parser.parse_args()
    texts = [document.text for document in islice(typed_sentences(arguments.corpus), REQUESTS)]
    model = spansieve.load(arguments.model)
    model.predict("Warm up.")
    command = [sys.executable, "-m", "spansieve", "serve", arguments.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split("//")[-1].strip()
            print(f"median share: {median(compare(model, address, texts) for _ in range(ROUNDS)):.0%}")
            for _ in range(FLOODS):
                flood(address, texts, server.pid)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
