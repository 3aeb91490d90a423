import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace

import pytest

import spansieve
from spansieve import InputError
from spansieve.deploy.server import app, running
from spansieve.deploy.server.answers import Predicting, answer
from spansieve.deploy.server.batcher import QueuedBackend
from spansieve.inference.onnx_backend import OnnxBackend
from spansieve.inference.pipeline import LoadedModel
from spansieve.options.jobs import ServeOptions
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.storage import export_folder
from spansieve.storage.hub import Source
from tests import tiny

TEXTS = [document.text for document in tiny.corpus()]
JSON = {"Content-Type": "application/json"}
TOKEN = {"Authorization": "Bearer sesame"}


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


def test_neighbours_change_nothing_in_an_export_that_depends_on_its_batch(exported, monkeypatch):
    """An old int8 graph has one scale for a whole batch, so it must see each passage alone."""
    stored, batches = export_folder.read_export(exported()), []
    backend = OnnxBackend(replace(stored, depends_on_batch=True), HardwareOptions())
    scores = backend.scores
    monkeypatch.setattr(backend, "scores", lambda batch, only: batches.append(batch) or scores(batch, only))
    served = LoadedModel(stored.config, stored.tokenizer, QueuedBackend(backend, 1))
    results = answer(served, TEXTS, Predicting(PredictOptions()))
    assert [len(batch.passages) for batch in batches] == [1] * len(TEXTS)
    alone = spansieve.Recognizer(replace(served, backend=backend))
    assert [result["entities"] for result in results] == [list(map(asdict, alone.predict(text))) for text in TEXTS]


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


def test_a_body_must_be_marked_as_json(server):
    kinds = ["text/plain", "application/json; charset=utf-8"]
    assert [ask(server, {"texts": []}, headers={"Content-Type": kind}).status for kind in kinds] == [422, 200]


def test_health_and_schema(server):
    assert ask(server, path="/health").status == 200
    assert {"200", "413", "503"} <= set(
        ask(server, path="/openapi.json").json["paths"]["/predict"]["post"]["responses"]
    )


def test_a_full_queue_refuses_and_sigterm_finishes_the_rest(serving, exported):
    body = json.dumps({"texts": TEXTS[:1]}).encode()
    with serving(exported(), "--queue-size", 1, "--quiet") as server, connect(server) as connection:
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


@pytest.fixture(scope="module")
def narrow(serving, exported):
    with serving(exported(), "--labels", "LOC", "--threshold", "0.5", SPANSIEVE_TOKEN="sesame") as process:
        yield process


def test_a_token_is_required_if_one_is_set(narrow):
    tokens = [{}, {"Authorization": "Bearer other"}, TOKEN]
    assert [ask(narrow, {"texts": []}, headers=JSON | token).status for token in tokens] == [401, 401, 200]
    assert [ask(narrow, path=path).status for path in ("/info", "/metrics")] == [401, 401]
    assert ask(narrow, {"texts": []}, "/redact").status == 401
    assert ask(narrow, path="/health").status == 200


def serve(model, threads=None, **options):
    running.serve(Source(str(model)), HardwareOptions(threads=threads), PredictOptions(), ServeOptions(**options))


def test_a_taken_port_is_reported(server, exported):
    with pytest.raises(InputError, match="Choose another --host or --port"):
        serve(exported(), port=int(server.url.rpartition(":")[2]))


def test_an_open_host_needs_a_token_or_no_auth(monkeypatch):
    def bind(*_):
        raise OSError("not bound")

    monkeypatch.setattr(socket.socket, "bind", bind)
    monkeypatch.delenv("SPANSIEVE_TOKEN", raising=False)
    for host in ("0.0.0.0", "::", "0"):
        with pytest.raises(InputError, match="Set SPANSIEVE_TOKEN to require a token, or add --no-auth"):
            serve("any", host=host)
    with pytest.raises(InputError, match="not bound"):
        serve("any", host="0.0.0.0", no_auth=True)
    monkeypatch.setenv("SPANSIEVE_TOKEN", "sesame")
    with pytest.raises(InputError, match="not bound"):
        serve("any", host="0.0.0.0")


@pytest.mark.parametrize(("threads", "cores"), [(None, 16), (3, 6)])
def test_an_exports_one_pool_of_threads_serves_every_worker(exported, monkeypatch, threads, cores):
    def stop_at_the_model(model, *_):
        raise LookupError(model.backend._session.get_session_options().intra_op_num_threads)

    monkeypatch.setattr(running, "usable_cores", lambda: 16)
    monkeypatch.setattr(app, "make_app", stop_at_the_model)
    with pytest.raises(LookupError) as stopped:
        serve(exported(), threads, port=0, workers=2)
    assert stopped.value.args[0] + 1 == cores  # ONNX Runtime's number counts one caller, and there are two


def test_rules_that_would_multiply_the_matches_are_refused(server):
    def status(patterns):
        rules = [{"label": f"L{number}", "pattern": pattern} for number, pattern in enumerate(patterns)]
        return ask(server, {"texts": ["a a a"], "rules": rules}).status

    assert [status(["a"] * 8), status([f"{number} a" for number in range(100)]), status(["a" * 300])] == [200] * 3
    assert [status(["a"] * 9), status(["A " * words for words in range(1, 10)]), status(["a" * 301])] == [422] * 3


def test_thresholds_rules_and_redaction(server):
    assert found(ask(server, {"texts": TEXTS[:1], "threshold": {"PER": 1}})) == [[(18, 22, "LOC")]]
    rules = [{"label": "VERB", "pattern": "lives"}]
    assert found(ask(server, {"texts": TEXTS[:1], "rules": rules, "labels": ["VERB"]})) == [[(9, 14, "VERB")]]
    body = {"texts": TEXTS[:1], "labels": ["PER"], "style": "numbered", "threshold": 0.5}
    (result,) = ask(server, body, "/redact").json["results"]
    assert result == {"text": "[PER_1] lives in Oslo.", "masks": [{"start": 0, "end": 7, "label": "PER"}]}
    for wrong in ({"labels": ["CITY"]}, {"threshold": 0}, {"rules": [{"label": "X", "regex": "a"}]}):
        assert ask(server, body | wrong, "/redact").status == 422


def test_redaction_has_identifiers_and_the_servers_own_labels(server, narrow):
    body = {"texts": ["Omar is cold, says a@example.org"], "threshold": 0.5}
    assert ask(server, body, "/redact").json["results"][0]["text"].endswith(" [EMAIL]")
    assert (
        ask(server, body | {"identifiers": False, "labels": ["PER"]}, "/redact").json["results"][0]["masks"][0]["end"]
        == 5
    )
    (result,) = ask(narrow, {"texts": TEXTS[:1]}, "/redact", JSON | TOKEN).json["results"]
    assert result["text"] == "Ana Ruiz lives in [LOC]."


def test_info_metrics_and_the_log_hold_nothing_that_a_client_wrote(serving, exported, model):
    with serving(exported()) as server:
        info = ask(server, path="/info").json
        assert (info["labels"], info["kind"]) == (list(model.labels), "filtered-semi-crf") and info["fingerprint"]
        ask(server, {"texts": ["Secret", "Secret"]}, "/predict?Secret")
        ask(server, path="/Secret")
        with connect(server) as connection:
            connection.request("GET", "/metrics")
            metrics = connection.getresponse().read().decode()
        server.terminate()
        log = server.stderr.read()
    assert 'spansieve_requests_total{route="/predict",status="200"} 1.0' in metrics and "texts_total 2.0" in metrics
    assert [line.split()[1] for line in log.splitlines()] == [
        f"route={r}" for r in ("/info", "/predict", "other", "/metrics")
    ]
    assert "Secret" not in metrics + log


def test_a_client_that_has_gone_frees_its_place_and_one_that_never_finishes_cannot_outlast_sigterm(serving, exported):
    with serving(exported(), "--queue-size", 1, "--stop-seconds", 1) as server:
        with connect(server) as connection:
            connection.request("POST", "/predict", json.dumps({"texts": [" ".join(TEXTS) * 3000]}), JSON)
        assert "status=499" in server.stderr.readline()
        assert ask(server, {"texts": TEXTS[:1]}).status == 200
        with connect(server) as connection:
            begin(connection, b"{}")
            server.terminate()
            assert server.wait(25) == 0  # before the body's own time runs out
