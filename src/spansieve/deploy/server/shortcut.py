"""The way of a plainly valid request, past FastAPI's routing and parsing, which cost more than a small model does."""

from collections.abc import Awaitable, Callable

from fastapi import Response
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from spansieve.deploy.server.limits import replaying
from spansieve.deploy.server.schema import PredictRequest


class ShortcutMiddleware:
    """Leaves every other request to FastAPI, which words the refusals. The body must come in one message."""

    def __init__(self, app: ASGIApp, path: str, predict: Callable[[PredictRequest], Awaitable[Response]]) -> None:
        self._app, self._path, self._predict = app, path, predict

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._app
        if scope.get("method") == "POST" and scope["path"] == self._path and _is_json(scope):
            message = await receive()
            try:
                body = PredictRequest.model_validate_json(message["body"])
            except ValidationError:
                receive = replaying(message, receive)
            else:
                handler = await self._predict(body)
        await handler(scope, receive, send)


def _is_json(scope: Scope) -> bool:
    content_type = next((value for name, value in scope["headers"] if name == b"content-type"), b"")
    return content_type.partition(b";")[0] == b"application/json"
