"""What a request must pass to reach its route: the token, a free place, and the limits on its body."""

import asyncio
import hmac
import json
from collections.abc import Callable, Coroutine
from typing import Any, cast

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from spansieve.core.escaping import encodable
from spansieve.deploy.server.observing import CLIENT_GONE
from spansieve.options.jobs import ServeOptions

_BODY_SECONDS = 30
_REMEDY = 'Send JSON such as {"texts": ["Ada moved to Oslo."]}, with Content-Type: application/json.'


def limited_route(options: ServeOptions, token: str | None) -> type[APIRoute]:
    """Make the class of routes that hold to these limits. Such a route takes a `body` or nothing, and gives a Response.

    A request holds a place from its first byte to its answer, so memory is bounded by places times body size.
    """
    places = asyncio.Semaphore(options.queue_size)

    class LimitedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            return self._answer  # FastAPI's own would read any size of body, and costs a tenth of a cnn's throughput

        async def _answer(self, request: Request) -> Response:
            if token is not None:
                _check_token(request, token)
            if (kind := self.endpoint.__annotations__.get("body")) is None:
                return cast(Response, await self.endpoint())
            _check_size(int(request.headers.get("content-length", 0)), options.max_bytes)
            if places.locked():
                raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
            async with places:
                body = _parsed(await _read_body(request, options.max_bytes), kind, request)
                return await _while_connected(self.endpoint(body), request)

    return LimitedRoute


def _check_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), token.encode()):
        raise HTTPException(401, "Send the header `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"The body is over the limit of {limit:,} bytes. Send less at once.")


async def _read_body(request: Request, limit: int) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while (message := await request.receive())["type"] == "http.request":
                body += message.get("body", b"")
                _check_size(len(body), limit)
                if not message.get("more_body"):
                    return body
    except TimeoutError:
        raise HTTPException(408, f"The body took over {_BODY_SECONDS} seconds.", {"Connection": "close"}) from None
    raise HTTPException(CLIENT_GONE, "The client has gone.")


def _parsed(body: bytearray, kind: type[BaseModel], request: Request) -> BaseModel:
    # Another site's page can make a browser send any other type without asking first.
    if not request.headers.get("content-type", "").partition(";")[0].strip().lower().endswith(("/json", "+json")):
        raise HTTPException(422, f"The body is not marked as JSON. {_REMEDY}")
    try:
        return kind.model_validate(json.loads(body))  # pydantic's own parser refuses lone surrogates
    except ValidationError as error:
        first = error.errors()[0]
        place = encodable(".".join(map(str, ["body", *first["loc"]])))[:200]
        raise HTTPException(422, f"{place}: {first['msg']}. {_REMEDY}") from None
    except (RecursionError, ValueError) as error:
        status = 422 if isinstance(error, json.JSONDecodeError) else 400
        raise HTTPException(status, f"The body cannot be read as JSON ({error}). {_REMEDY}") from None


async def _while_connected(work: Coroutine[Any, Any, Response], request: Request) -> Response:
    """Do the work, unless the client goes first. Once a body is read, that is the only message left."""

    async def watch(deadline: asyncio.Timeout) -> None:
        await request.receive()
        deadline.reschedule(0)

    try:
        async with asyncio.timeout(None) as deadline:
            watcher = asyncio.create_task(watch(deadline))
            try:
                return await work
            finally:
                watcher.cancel()
    except TimeoutError:
        return Response(status_code=CLIENT_GONE)
