"""The routes."""

import asyncio
import base64
import hashlib
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from functools import lru_cache, partial
from importlib import metadata, resources
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

from spansieve.core.document import Document
from spansieve.core.errors import InputError, SpansieveError
from spansieve.deploy.server import schema
from spansieve.deploy.server.batcher import Job, Queue
from spansieve.deploy.server.limits import Gate
from spansieve.formats import to_json
from spansieve.inference.pipeline import Prediction
from spansieve.inference.recognizer import Recognizer, parts_of
from spansieve.inference.rejected import with_rivals
from spansieve.options.deployment import ServeOptions
from spansieve.options.prediction import PredictOptions

_KEPT_OPTIONS = 16
_REFUSALS = {
    400: "The body cannot be read.",
    401: "The server has a token, and the request lacks it.",
    408: "The body came too slowly.",
    413: "The body is too large, or has too many texts.",
    422: "The body is not a valid request.",
    503: "The queue is full; see Retry-After.",
}


def make_app(model: Recognizer, defaults: PredictOptions, options: ServeOptions, token: str | None) -> FastAPI:
    """The model is warm when this returns."""
    config, tokenizer, backend = parts_of(model)
    shares_rounds = not backend.depends_on_batch
    if not shares_rounds:
        defaults = replace(defaults, look_ahead=1)
    prediction_with = lru_cache(_KEPT_OPTIONS)(partial(Prediction, config, tokenizer, backend))

    def answer(texts: list[str], wishes: tuple[PredictOptions, bool]) -> list[dict[str, Any]]:
        chosen, with_rejected = wishes
        prediction, documents = prediction_with(chosen), map(Document, texts)
        if not with_rejected:
            return [{"entities": list(map(asdict, each.entities))} for each in prediction.annotate(documents)]
        pairs = (with_rivals(prediction, document) for document in documents)
        return [{"entities": list(map(asdict, won)), "rejected": list(map(asdict, lost))} for won, lost in pairs]

    for rejected in (False, True):
        answer(["Ada Lovelace moved from London to Oslo."], (defaults, rejected))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.queue = Queue(answer, options.workers, shares_rounds)
        yield
        app.state.queue.close()

    app = FastAPI(
        title="spansieve",
        version=metadata.version("spansieve"),
        docs_url=None,  # FastAPI's documentation pages load their scripts from elsewhere
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"logs": False},  # they could quote a request
    )
    app.add_middleware(Gate, options=options, token=token)
    app.exception_handler(RequestValidationError)(_invalid)
    page = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page_headers = {"Content-Security-Policy": _page_policy(page), "X-Content-Type-Options": "nosniff"}

    @app.post(
        "/predict",
        response_model=schema.PredictResponse,
        responses={status: {"model": schema.Problem, "description": text} for status, text in _REFUSALS.items()},
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],  # for the schema; the gate checks it
    )
    async def predict(body: schema.PredictRequest) -> Response:
        """Find the entities in texts."""
        if len(body.texts) > options.max_texts:
            raise HTTPException(413, f"There are {len(body.texts):,} texts, and the limit is {options.max_texts:,}.")
        given = {name: value for name in ("threshold", "labels") if (value := getattr(body, name)) is not None}
        try:
            chosen = replace(defaults, **given) if given else defaults
            chosen.check_labels(model.labels)
            results = await asyncio.wrap_future(app.state.queue.put(Job(body.texts, (chosen, body.rejected))))
        except SpansieveError as error:
            return _json({"detail": str(error)}, 422 if isinstance(error, InputError) else 500)
        except Exception:  # the queue has logged it, without the text
            return _json({"detail": "The model failed on this request."}, 500)
        return _json({"results": results})

    @app.get("/health")
    async def health() -> schema.Health:
        """Answers once the model is warm."""
        return schema.Health(status="ok")

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=page_headers)

    return app


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:200]
    remedy = 'Send JSON such as {"texts": ["Ada moved to Oslo."]}, with Content-Type: application/json.'
    return _json({"detail": f"{place}: {first['msg']}. {remedy}"}, 422)


def _json(value: Any, status: int = 200) -> Response:
    """With our own encoder, which also takes lone surrogates."""
    return Response(to_json(value), status, media_type="application/json")


def _page_policy(page: str) -> str:
    (script,) = re.findall(r"<script>(.*?)</script>", page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    allowed = f"script-src 'sha256-{digest}'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:"
    return f"default-src 'none'; {allowed}"
