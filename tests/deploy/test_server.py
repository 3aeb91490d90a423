import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from queue import SimpleQueue

import pytest

import spansieve
from spansieve.deploy.server.batcher import Batcher, Job
from tests import tiny
from tests.support import run

TEXTS = [document.text for document in tiny.corpus()]
JSON = {"Content-Type": "application/json"}


def connect(server):
    return closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60))


def ask(server, body=None, path="/predict", headers=JSON):
    with connect(server) as connection:
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.json = json.loads(response.read())
        return response


def begin(connection, body):
    """Send all of a request but its last byte. It holds a place once the server has said to go on."""
    connection.request("POST", "/predict", None, JSON | {"Content-Length": str(len(body)), "Expect": "100-continue"})
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
    connection.send(body[:-1])


def found(response):
    return [[(e["start"], e["end"], e["label"]) for e in result["entities"]] for result in response.json["results"]]


@pytest.fixture(scope="module")
def server(serving, exported):
    with serving(exported(), "--max-bytes", 10_000, "--max-texts", 20) as process:
        yield process


def test_concurrent_clients_each_get_their_own_answer(server, model):
    requests = [[" " * number + TEXTS[number % 10], TEXTS[number % 7]] for number in range(200)]
    with ThreadPoolExecutor(32) as clients:
        responses = list(clients.map(lambda texts: ask(server, {"texts": texts}), requests))
    assert list(map(found, responses)) == [list(map(tiny.places, model.predict(texts))) for texts in requests]


def test_under_int8_neighbours_change_nothing(serving, exported):
    model = spansieve.load(exported(int8=True))
    with serving(exported(int8=True)) as server:
        results = ask(server, {"texts": TEXTS}).json["results"]
    assert [result["entities"] for result in results] == [list(map(asdict, model.predict(text))) for text in TEXTS]


def test_options_and_odd_texts(server):
    assert found(ask(server, {"texts": [TEXTS[0], "", "\ud800"], "labels": ["LOC"]}))[:2] == [[(18, 22, "LOC")], []]
    assert found(ask(server, {"texts": TEXTS[:1], "threshold": 1})) == [[]]
    assert ask(server, {"texts": []}).json == {"results": []}


def test_rejected_spans_overlap_an_entity_and_are_not_one(server):
    texts = ["Li Ruiz Bank Wei of Acme Omar Peru Lima Ana Oslo Bank", "Zoë Quxx Wei Peru Ruiz Vel of Oslo Bank"]
    response = ask(server, {"texts": texts, "rejected": True})
    assert found(response) == found(ask(server, {"texts": texts}))
    pairs = [(span, result["entities"]) for result in response.json["results"] for span in result["rejected"]]
    assert pairs
    for span, entities in pairs:
        assert span not in entities and any(e["start"] < span["end"] and span["start"] < e["end"] for e in entities)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 422),
        (b"{", 422),
        (b"\xff\xfe\xfa", 400),
        (b"[" * 5000, 400),
        (b'{"texts": ["a"], "threshold": NaN}', 422),
        (b'{"texts": [], "\\ud800": 1}', 422),
        ({"texts": "Oslo"}, 422),
        ({"texts": [1]}, 422),
        ({"text": ["Oslo"]}, 422),
        ({"texts": ["Oslo"], "labels": ["CITY"]}, 422),
        ({"texts": ["Oslo"] * 21}, 413),
        ({"texts": ["a" * 10_000]}, 413),
        (iter([b" " * 6000] * 2), 413),  # in chunks, with no length given
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, bytes | dict | int) else "chunks",
)
def test_bad_requests(server, body, status):
    response = ask(server, body)
    assert response.status == status and isinstance(response.json["detail"], str)


def test_health_and_schema(server):
    assert ask(server, path="/health").status == 200
    assert {"200", "413", "503"} <= set(
        ask(server, path="/openapi.json").json["paths"]["/predict"]["post"]["responses"]
    )


def test_a_full_queue_refuses_and_sigterm_finishes_the_rest(serving, exported):
    body = json.dumps({"texts": TEXTS[:1]}).encode()
    with serving(exported(), "--queue-size", 1) as server, connect(server) as connection:
        begin(connection, body)
        refused = ask(server, body)
        assert (refused.status, refused.getheader("Retry-After")) == (503, "1")
        assert ask(server, path="/health").status == 200
        server.terminate()
        with pytest.raises(ConnectionError):
            while True:  # until it has stopped listening
                ask(server, path="/health")
        connection.send(body[-1:])
        assert b"Ana Ruiz" in connection.getresponse().read()
        assert server.wait(60) == 0 and server.stderr.read() == ""


def test_a_token_is_required_if_one_is_set(serving, exported):
    with serving(exported(), SPANSIEVE_TOKEN="sesame") as server:
        tokens = [{}, {"Authorization": "Bearer other"}, {"Authorization": "Bearer sesame"}]
        assert [ask(server, {"texts": []}, headers=JSON | token).status for token in tokens] == [401, 401, 200]
        assert ask(server, path="/health").status == 200


def test_a_taken_port_is_reported(server, exported):
    result = run("serve", exported(), "--port", server.url.rpartition(":")[2])
    assert result.returncode == 2 and "Choose another --host or --port" in result.stderr


def test_waiting_jobs_share_a_round_and_a_failure_stays_with_its_job(caplog):
    rounds, started, go = [], threading.Event(), threading.Event()

    def answer(texts, options):
        started.set()
        go.wait()
        rounds.append(texts)
        return [int(text) for text in texts]

    queue, secret = Batcher(answer, threads=1, shares_rounds=True), "a secret"
    first = queue.put(Job(["0"], "same"))
    started.wait()
    jobs = [Job(["1", "2"], "same"), Job(["3"], "other"), Job([secret], "same")]
    results = [first, *map(queue.put, jobs)]
    go.set()
    queue.close()
    assert rounds[1] == ["1", "2", secret]
    assert [result.result() for result in results[:3]] == [[0], [1, 2], [3]]
    assert secret in str(results[3].exception()) and "ValueError" in caplog.text and secret not in caplog.text


def test_a_round_leaves_the_other_threads_their_share():
    started, go = SimpleQueue(), {text: threading.Event() for text in "ab"}

    def answer(texts, options):
        started.put("".join(texts))
        if texts[0] in go:
            go[texts[0]].wait(60)
        return texts

    queue = Batcher(answer, threads=2, shares_rounds=True)
    for text in "ab":
        queue.put(Job([text], "same"))
        assert started.get(timeout=60) == text
    for text in "cdefghi":
        queue.put(Job([text], "same"))
    go["a"].set()
    rounds = [started.get(timeout=60) for _ in range(3)]
    go["b"].set()
    queue.close()
    assert rounds == ["cdef", "gh", "i"]


def test_threads_answer_at_once_and_rounds_need_not_be_shared():
    both = threading.Barrier(2, timeout=60)

    def answer(texts, options):
        both.wait()
        return [texts] * len(texts)

    queue = Batcher(answer, threads=2, shares_rounds=False)
    results = [queue.put(Job([text], "same")) for text in "abcdef"]
    queue.close()
    assert [result.result() for result in results] == [[[text]] for text in "abcdef"]
