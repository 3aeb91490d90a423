"""What a request must pass before its body is parsed: the token, a free place, and the limits on size and time."""

import asyncio
import hmac
from collections.abc import Awaitable, Mapping
from contextlib import suppress

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spansieve.options.deployment import ServeOptions

BODY_SECONDS = 30
_OPEN_PATHS = ("/", "/health", "/openapi.json")


class _Refusal(Exception):
    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        self.response = JSONResponse({"detail": detail}, status, headers)


def replaying(message: Message, receive: Receive) -> Receive:
    """`receive`, with a message that was taken from it put back."""
    messages = [message]

    async def replay() -> Message:
        return messages.pop() if messages else await receive()

    return replay


async def _while_connected(work: Awaitable[None], receive: Receive) -> None:
    """Do the work, unless the client goes first. Once a body is read, the only message left is that."""

    async def watch(deadline: asyncio.Timeout) -> None:
        await receive()
        deadline.reschedule(0)

    with suppress(TimeoutError):
        async with asyncio.timeout(None) as deadline:
            watcher = asyncio.create_task(watch(deadline))
            try:
                await work
            finally:
                watcher.cancel()


class LimitsMiddleware:
    """Holds a place from a request's first byte to its answer, so memory is bounded by places times body size."""

    def __init__(self, app: ASGIApp, options: ServeOptions, token: str | None) -> None:
        self._app, self._options, self._token = app, options, token
        self._taken = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"] != "POST" and scope["path"] in _OPEN_PATHS):
            return await self._app(scope, receive, send)
        try:
            self._check_token(headers := dict(scope["headers"]))
            if scope["method"] != "POST":
                return await self._app(scope, receive, send)
            self._admit(headers)
            self._taken += 1
            try:
                if (message := await self._read_body(receive)) is not None:
                    await _while_connected(self._app(scope, replaying(message, receive), send), receive)
            finally:
                self._taken -= 1
        except _Refusal as refusal:
            await refusal.response(scope, receive, send)

    def _check_token(self, headers: Mapping[bytes, bytes]) -> None:
        if self._token is not None:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._token.encode()):
                raise _Refusal(401, "Send the header `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})

    def _admit(self, headers: Mapping[bytes, bytes]) -> None:
        self._check_size(int(headers.get(b"content-length", b"0")))
        if self._taken >= self._options.queue_size:
            raise _Refusal(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})

    def _check_size(self, size: int) -> None:
        if size > self._options.max_bytes:
            raise _Refusal(413, f"The body is over the limit of {self._options.max_bytes:,} bytes. Send less at once.")

    async def _read_body(self, receive: Receive) -> Message | None:
        """Read the whole body; None if the client has gone."""
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    if not message.get("more_body"):
                        return {"type": "http.request", "body": bytes(body)}
        except TimeoutError:
            raise _Refusal(
                408, f"The body did not arrive within {BODY_SECONDS} seconds.", {"Connection": "close"}
            ) from None
        return None
