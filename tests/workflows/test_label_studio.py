"""A round trip through a real Label Studio. It is optional, and passes with 1.23.2 in an environment of its own.

LABEL_STUDIO=/path/to/bin/label-studio unshare --net python tests/loopback.py pytest THIS_FILE
"""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import ProxyHandler, Request, build_opener

import pytest

import spansieve
from tests import tiny
from tests.support import ROOT

pytestmark = pytest.mark.skipif("LABEL_STUDIO" not in os.environ, reason="needs Label Studio's command in LABEL_STUDIO")

TOKEN = "a" * 40
NO_REPORTING = {"COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}


def call(route, body=None, method=None):
    headers = {"Authorization": f"Token {TOKEN}", "Content-Type": "application/json"}
    request = Request(f"http://127.0.0.1:8080/api/{route}", body and json.dumps(body).encode(), headers, method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=120) as answer:
        return json.load(answer)


@pytest.fixture
def project(tmp_path):
    """The route of an empty project with the manual's set-up."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this in a network namespace of its own"
    flags = f"--no-browser --internal-host 127.0.0.1 --port 8080 --enable-legacy-api-token --user-token {TOKEN}"
    command = [
        os.environ["LABEL_STUDIO"],
        "start",
        *flags.split(),
        "--username=test@example.com",
        f"--password={TOKEN}",
    ]
    view = re.search(r"```xml\n(.*?)```", (ROOT / "docs" / "labelling.md").read_text(), re.DOTALL)[1]
    view = view.replace('<Label value="VESSEL"/>', '<Label value="ORG"/><Label value="PER"/>')
    places = {"LABEL_STUDIO_BASE_DATA_DIR": str(tmp_path), "HOME": str(tmp_path)}
    with subprocess.Popen(command, env=os.environ | NO_REPORTING | places, cwd=tmp_path) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", 8080)):
                    break
                time.sleep(1)
            yield f"projects/{call('projects', {'title': 'round trip', 'label_config': view})['id']}"
        finally:
            server.terminate()


def test_every_offset_survives(project, model, train, tmp_path):
    pool = [f"🚢👩‍👩‍👧 e\u0301 𝒳 {document.text} 🇳🇴 Bergen" for document in tiny.corpus()]
    suggested = spansieve.suggest(model, pool, count=5, out=tmp_path / "tasks.json", to="label-studio")
    assert all(document.entities for document in suggested)
    call(f"{project}/import", json.loads((tmp_path / "tasks.json").read_text()))

    expected = {document.text: set(tiny.places(document.entities)) for document in suggested}
    for number, task in enumerate(call(f"{project}/tasks")):
        text, result = task["data"]["text"], call(f"predictions?task={task['id']}")[0]["result"]
        annotation = call(f"tasks/{task['id']}/annotations", {"result": result})
        if number == 0:
            start, end = text.index("Bergen"), len(text)
            added = {"start": start, "end": end, "text": "Bergen", "labels": ["LOC"]}
            kept = [each for each in result if each["value"]["end"] <= start]
            call(
                f"annotations/{annotation['id']}",
                {"result": [*kept, result[0] | {"id": "new", "value": added}]},
                "PATCH",
            )
            expected[text] = {place for place in expected[text] if place[1] <= start} | {(start, end, "LOC")}

    (export := tmp_path / "export.json").write_text(json.dumps(call(f"{project}/export?exportType=JSON")))
    assert {each.text: set(tiny.places(each.entities)) for each in spansieve.read(export)} == expected
    assert "LOC" in train(export).labels
