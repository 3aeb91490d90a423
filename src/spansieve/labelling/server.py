"""The page and its routes, for one person on this machine."""

import hmac
import json
import logging
import socketserver
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from spansieve.core.errors import ConflictError, InputError
from spansieve.core.pages import policy_of
from spansieve.formats import to_json
from spansieve.labelling.trainer import Trainer

if TYPE_CHECKING:
    from spansieve.labelling.session import Session

logger = logging.getLogger(__name__)

HOST = "127.0.0.1"
_MOST_BYTES = 1 << 20
_Route = Callable[[dict[str, Any]], Any]


class Server(ThreadingHTTPServer):
    """It is bound before the encoder loads, so that a taken port is reported at once."""

    routes: dict[tuple[str, str], _Route]

    def __init__(self, port: int, token: str) -> None:
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}: {error}. Choose another --port.") from error
        self.token, self.hosts = token, [f"{name}:{self.server_address[1]}" for name in (HOST, "localhost")]
        page, style, script = (
            Path(__file__).with_name(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
        )
        self.page = page.replace("<style></style>", f"<style>{style}</style>").replace(
            "<script></script>", f"<script>{script}</script>"
        )
        self.policy = f"{policy_of(self.page, is_served=True)}; frame-ancestors 'none'"

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # without looking up this machine's name

    def attach(self, session: "Session", trainer: Trainer) -> None:
        self.routes = {
            ("GET", "/api/next"): lambda _: session.next(),
            ("GET", "/api/passage"): lambda given: session.passage(given.get("id")),
            ("GET", "/api/state"): lambda _: session.state() | {"training": trainer.state},
            ("GET", "/api/search"): lambda given: session.search(given.get("q", "")),
            ("GET", "/api/answers"): lambda given: session.answers(given.get("before")),
            ("POST", "/api/answer"): lambda given: _done(
                session.answer, *map(given.get, ("id", "entities", "version"))
            ),
            ("POST", "/api/skip"): lambda given: _done(session.skip, given.get("id")),
            ("POST", "/api/undo"): lambda _: session.undo(),
            ("POST", "/api/ask-skipped"): lambda _: _done(session.ask_skipped),
            ("POST", "/api/accept-export"): lambda _: _done(session.accept_export),
            ("POST", "/api/label"): lambda given: _done(session.name_label, given.get("name"), given.get("old")),
            ("POST", "/api/train"): lambda _: _done(trainer.start),
        }


def _done(action: Callable[..., None], *arguments: Any) -> dict[str, bool]:
    action(*arguments)
    return {"ok": True}


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout, disable_nagle_algorithm = 30, True

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        query, origin = dict(parse_qsl(address.query)), self.headers["Origin"]
        is_page = (self.command, address.path) == ("GET", "/")
        token = (self.headers["Authorization"] or "").removeprefix("Bearer ") or (is_page and query.get("token")) or ""
        # Another site's page can reach this port, and under its own name too, by pointing that at this machine.
        if self.headers["Host"] not in self.server.hosts or origin not in (None, f"http://{self.headers['Host']}"):
            self._refuse(403, "This server answers only its own page.")
        elif not hmac.compare_digest(token.encode(errors="replace"), self.server.token.encode(errors="replace")):
            self._refuse(401, "The token is missing or wrong. Open the address that the command printed.")
        elif is_page:
            self._send(200, self.server.page, "text/html")
        elif route := self.server.routes.get((self.command, address.path)):
            self._run(route, query)
        else:
            self._refuse(404, "There is no such route.")

    do_POST = do_GET

    def _run(self, route: _Route, query: dict[str, str]) -> None:
        try:
            result = route(self._body() if self.command == "POST" else query)
        except InputError as error:
            self._refuse(409 if isinstance(error, ConflictError) else 422, str(error))
        except Exception as error:
            logger.error(f"{self.command} {urlsplit(self.path).path} failed: {error!r}")
            self._refuse(500, f"That failed: {error}")
        else:
            self._send(204, "") if result is None else self._send(200, to_json(result))

    def _body(self) -> dict[str, Any]:
        size = self.headers["Content-Length"] or "0"
        if not (size.isascii() and size.isdigit() and len(size) < 10 and int(size) <= _MOST_BYTES):
            raise InputError(f"The body must state its length, of at most {_MOST_BYTES:,} bytes.")
        try:
            body = json.loads(self.rfile.read(int(size)) or "{}")
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise InputError("The body must be a JSON object.")
        return body

    def _refuse(self, status: int, detail: str) -> None:
        self._send(status, to_json({"detail": detail}))

    def _send(self, status: int, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        headers = {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(body := text.encode())),
            "Content-Security-Policy": self.server.policy,
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
        for name, value in headers.items():
            self.send_header(name, value)
        try:
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # the tab was closed
            self.close_connection = True

    def log_message(self, format: str, *arguments: Any) -> None:
        """Nothing is logged: an address may hold the token, or someone's words."""
