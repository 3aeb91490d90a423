import json
import threading
import time
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from spansieve.labelling.start import serving
from tests import tiny

GOLD = {each.text: each for each in tiny.corpus()}


class Client:
    def __init__(self, address, out):
        self.address, self.out, (self.base, _, self.token) = address, out, address.partition("?token=")

    def raw(self, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            response = urlopen(Request(self.base + path, data, {k: v for k, v in headers.items() if v}), timeout=60)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def __call__(self, route, body=None):
        status, text = self.raw(f"api/{route}", body)
        assert status in (200, 204), text
        return json.loads(text or "null")

    def answer(self, view, *spans):
        entities = [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]
        self("answer", {"id": view["id"], "entities": entities})

    def answer_next(self, count):
        for _ in range(count):
            self.answer(view := self("next"), *tiny.places(GOLD[view["text"]].entities))

    def view_of(self, phrase):
        return self(f"passage?id={self('search?q=' + phrase.replace(' ', '+'))[0]['id']}")

    def stored(self):
        return [json.loads(line) for line in self.out.read_text(encoding="utf-8").split("\n") if line]

    def wait(self, condition):
        for _ in range(2400):
            if condition(state := self("state")):
                return state
            time.sleep(0.05)
        raise AssertionError(state)


@pytest.fixture
def client_of():
    return Client


@pytest.fixture
def sitting(encoder, tmp_path):
    """Starts `label` in this process. A second start first stops the one before."""
    with ExitStack() as stack:

        def start(*inputs, labels="PER,LOC,ORG", **options):
            stack.close()
            out = tmp_path / "labels.jsonl"
            options = {"labels": labels, "encoder": encoder, "threads": 1} | options
            server, address = stack.enter_context(serving(*inputs or [list(GOLD)], out=out, **options))
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return Client(address, out)

        yield start
