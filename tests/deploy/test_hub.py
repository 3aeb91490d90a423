"""The real Hub client, against a mock of the Hub on loopback."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import spansieve
from spansieve import InputError
from spansieve.storage import model_folder
from tests import tiny
from tests.support import run

NAME, TEXT = "someone/model", "Ana Ruiz lives in Oslo."


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        body, commits = self.rfile.read(int(self.headers["Content-Length"])), self.server.commits
        if self.path == "/api/validate-yaml":
            self.answer({})
        elif self.headers["Authorization"] != "Bearer hf_test":
            self.answer({"error": "Invalid credentials"}, 401)
        elif self.path == "/api/repos/create":
            self.server.created.append(json.loads(body))
            self.answer({"url": f"{self.server.url}/{NAME}"})
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            self.answer({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        else:
            files = dict(commits.get("main", {}))
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            self.server.head = commit = hashlib.sha1(body).hexdigest()
            commits["main"] = commits[commit] = files
            self.answer({"commitUrl": f"{self.server.url}/{NAME}/commit/{commit}", "commitOid": commit})

    def do_GET(self):
        if "/tree/" in self.path:
            files = self.server.commits.get("main", {})
            return self.answer([{"type": "file", "path": name, "size": 1, "oid": "0"} for name in files])
        found = re.fullmatch(f"/{NAME}/resolve/(\\w+)/(.+)", self.path)
        if not found or found[1] not in self.server.commits:
            return self.answer({}, 404, {"X-Error-Code": "RevisionNotFound"})
        headers = {"X-Repo-Commit": self.server.head if found[1] == "main" else found[1]}
        if (content := self.server.commits[found[1]].get(found[2])) is None:
            return self.answer({}, 404, {} if self.server.is_mirror else headers | {"X-Error-Code": "EntryNotFound"})
        return self.answer(content, 200, headers | {"ETag": hashlib.sha1(content).hexdigest()})

    do_HEAD = do_GET

    def answer(self, value, status=200, headers=None):
        content = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": str(len(content)), **(headers or {})}.items():
            self.send_header(name, text)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.commits, server.created = f"http://127.0.0.1:{server.server_port}", {}, []
        server.is_mirror = False
        env = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "cache")}
        env |= {"HF_TOKEN": "hf_test", "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
        server.run = lambda *arguments, **more: run(*arguments, env=env | more)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_push_then_load_by_name_and_revision(hub, trained, exported):
    first = hub.run("push", exported(), NAME).stdout.strip()
    assert hub.created[0].get("private") or hub.created[0]["visibility"] == "private"
    assert hub.run("push", trained(), NAME).returncode == 0
    assert set(hub.commits["main"]) == set(model_folder.FILES) and b"| PER |" in hub.commits["main"]["README.md"]
    for flags, env in ((["--revision", first], {}), (["--revision", first], {"HF_HUB_OFFLINE": "1"}), ([], {})):
        result = hub.run("predict", NAME, "--text", TEXT, *flags, **env)
        assert [entity["text"] for entity in json.loads(result.stdout)["entities"]] == ["Ana Ruiz", "Oslo"]
    missing = hub.run("predict", NAME, "--text", TEXT, "--revision", "v9")
    assert missing.returncode == 2 and "at revision 'v9'" in missing.stderr


def test_a_mirror_need_not_say_why_a_file_is_missing(hub):
    hub.is_mirror, hub.head, hub.commits["main"] = True, "0" * 40, {"config.json": b"{}"}
    assert "is not an entity tagger" in hub.run("predict", NAME, "--text", TEXT).stderr
    assert "could not be fetched" in hub.run("predict", "someone/else", "--text", TEXT).stderr


def test_a_refused_upload_is_one_message(hub, trained):
    result = hub.run("push", trained(), NAME, HF_TOKEN="hf_other")
    assert result.returncode == 1 and "hf auth login" in result.stderr and "Traceback" not in result.stderr


def test_a_models_own_code_is_never_run(train, tmp_path):
    tiny.make_encoder(tmp_path / "own", tags=["O", "B-PER"])
    (tmp_path / "own" / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "own" / "config.json").read_text())
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoModelForTokenClassification"], "code.Own")
    (tmp_path / "own" / "config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": classes}))
    for use in (spansieve.load, lambda path: train(encoder=path)):
        with pytest.raises(InputError, match="no code of its own"):
            use(tmp_path / "own")
    assert not (tmp_path / "ran").exists()
