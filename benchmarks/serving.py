"""A real server on loopback: its throughput beside `predict`'s and an empty handler's, and what it does under overload.

python -m benchmarks.serving MODEL CONLL_FILE

Needs Linux.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any, NamedTuple

import spansieve
from benchmarks.load import request_for, send
from benchmarks.typed import typed_sentences

CLIENTS, FLOOD_CLIENTS, FLOOD_REQUESTS = 32, 400, 5000
LARGE = 100_000  # characters


class Server(NamedTuple):
    port: int
    pid: int

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024


async def empty_handler(scope: Any, receive: Any, reply: Any) -> None:
    """The least that uvicorn can do for a request: no framework, and no look at the body."""
    await receive()
    await reply({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]})
    await reply({"type": "http.response.body", "body": b"{}"})


def serve_nothing() -> None:
    import uvicorn

    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        print(f"Serving on port :{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        config = uvicorn.Config(empty_handler, log_level="warning", access_log=False, ws="none", lifespan="off")
        uvicorn.Server(config).run([listener])


@contextmanager
def started(*arguments: str) -> Iterator[Server]:
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            if not (line := process.stderr.readline()).startswith("Serving on"):
                raise SystemExit(line)
            yield Server(int(line.rpartition(":")[2]), process.pid)
        finally:
            process.terminate()


def report(name: str, count: int, seconds: float, cpu_seconds: float) -> float:
    print(f"{name}: {count / seconds:,.0f} a second, {1000 * cpu_seconds / count:.2f} ms of CPU each", end="; ")
    return count / seconds


def load(name: str, server: Server, requests: list[bytes]) -> tuple[float, list[bytes]]:
    used, began = server.cpu_seconds(), perf_counter()
    answers = send(server.port, requests, CLIENTS)
    rate = report(name, len(requests), perf_counter() - began, server.cpu_seconds() - used)
    return rate, [answer.body for answer in answers]


def compare(model: spansieve.Recognizer, server: Server, empty: Server, texts: list[str]) -> tuple[float, float, float]:
    """Texts a second: of `predict`, of the server, and of the empty handler."""
    requests = list(map(request_for, texts))
    used, began = process_time(), perf_counter()
    predicted = list(model.predict(texts))
    predict_rate = report("predict", len(texts), perf_counter() - began, process_time() - used)
    server_rate, bodies = load("server", server, requests)
    empty_rate, _ = load("empty handler", empty, requests)
    expected = [[(e.start, e.end, e.label) for e in entities] for entities in predicted]
    found = [[(e["start"], e["end"], e["label"]) for e in json.loads(b)["results"][0]["entities"]] for b in bodies]
    print(f"{sum(one == other for one, other in zip(found, expected, strict=True)):,} answers the same")
    return predict_rate, server_rate, empty_rate


def flood(server: Server, texts: list[str]) -> None:
    answers = send(server.port, list(islice(cycle(map(request_for, texts)), FLOOD_REQUESTS)), FLOOD_CLIENTS)
    refusals = [1000 * answer.seconds for answer in answers if answer.status == 503]
    refusing = f"a refusal takes {median(refusals):.0f} ms" if refusals else "nothing is refused"
    print(f"overload: {dict(Counter(answer.status for answer in answers))}; {refusing}; {server.megabytes():.0f} MB")


def fairness(server: Server, texts: list[str]) -> None:
    """Send single sentences, one after another, for as long as two large requests run."""
    large, waits = request_for(" ".join(texts)[:LARGE]), []
    with ThreadPoolExecutor() as pool:
        running, small = pool.submit(send, server.port, [large] * 2, 2), cycle(texts)
        while not wait([running], timeout=0.1).done:
            waits += [answer.seconds for answer in send(server.port, [request_for(next(small))], 1)]
    assert all(answer.status == 200 for answer in running.result())
    least = min(answer.seconds for answer in running.result())
    print(
        f"beside two large requests, of which the quicker took {least:.1f} s: {len(waits)} small ones took a median "
        f"of {median(waits):.2f} s, and at most {max(waits):.2f} s ({max(waits) / least:.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--requests", type=int, default=2000, help="in a round, of one sentence each")
    parser.add_argument("--rounds", type=int, default=5, help="the three take turns, since a machine's speed drifts")
    parser.add_argument("--floods", type=int, default=10)
    arguments = parser.parse_args()
    texts = [document.text for document in islice(typed_sentences(arguments.corpus), arguments.requests)]
    model = spansieve.load(arguments.model)
    model.predict("Warm up.")
    with (
        started("-m", "spansieve", "serve", arguments.model, "--port", "0", "--quiet") as server,
        started("-c", "from benchmarks.serving import serve_nothing; serve_nothing()") as empty,
    ):
        rounds = [compare(model, server, empty, texts) for _ in range(arguments.rounds)]
        rates = "predict {:,.0f}, server {:,.0f}, empty handler {:,.0f}".format(*map(median, zip(*rounds, strict=True)))
        shares = [served / predicted for predicted, served, _ in rounds]
        print(f"medians: {rates}; share of predict {median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})")
        fairness(server, texts)
        for _ in range(arguments.floods):
            flood(server, texts)


if __name__ == "__main__":
    main()
