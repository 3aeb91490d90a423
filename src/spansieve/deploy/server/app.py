"""The routes."""

import asyncio
import base64
import hashlib
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import metadata, resources
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, SpansieveError
from spansieve.deploy.server import schema
from spansieve.deploy.server.batcher import Batcher
from spansieve.deploy.server.limits import LimitsMiddleware
from spansieve.deploy.server.shortcut import ShortcutMiddleware
from spansieve.formats import to_json
from spansieve.inference.constraints import Query
from spansieve.inference.pipeline import LoadedModel
from spansieve.inference.prediction import Prediction
from spansieve.inference.rejected import REJECTED_FLOOR, rejected_spans
from spansieve.options.deployment import ServeOptions
from spansieve.options.prediction import PredictOptions

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The server has a token, and the request lacks it.",
    408: "The body came too slowly.",
    413: "The body is too large, or has too many texts.",
    422: "The body is not a valid request.",
    503: "The queue is full; see Retry-After.",
}


def make_app(model: LoadedModel, defaults: PredictOptions, options: ServeOptions, token: str | None) -> FastAPI:
    """Build the application, and warm the model up."""
    shares_rounds = not model.backend.depends_on_batch
    if not shares_rounds:
        defaults = replace(defaults, look_ahead=1)

    def answer(texts: list[str], wishes: tuple[PredictOptions, bool]) -> list[dict[str, Any]]:
        chosen, with_rejected = wishes
        predictions = model.pipeline(chosen).run(
            (Query(Document(text)) for text in texts), REJECTED_FLOOR if with_rejected else None
        )
        return [_result(prediction, with_rejected) for prediction in predictions]

    for rejected in (False, True):
        answer(["Ada Lovelace moved from London to Oslo."], (defaults, rejected))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.batcher = Batcher(answer, options.workers, shares_rounds, asyncio.get_running_loop())
        yield
        app.state.batcher.close()

    app = FastAPI(
        title="spansieve",
        version=metadata.version("spansieve"),
        docs_url=None,  # FastAPI's documentation pages load their scripts from elsewhere
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"logs": False},  # they could quote a request
    )
    app.exception_handler(RequestValidationError)(_invalid)
    page = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page_headers = {"Content-Security-Policy": _page_policy(page), "X-Content-Type-Options": "nosniff"}

    @app.post(
        "/predict",
        response_model=schema.PredictResponse,
        responses={status: {"model": schema.Refusal, "description": text} for status, text in _REFUSALS.items()},
        dependencies=[Depends(HTTPBearer(auto_error=False))]
        if token
        else [],  # for the schema; the middleware checks it
    )
    async def predict(body: schema.PredictRequest) -> Response:
        """Find the entities in texts."""
        if len(body.texts) > options.max_texts:
            detail = f"There are {len(body.texts):,} texts, and the limit is {options.max_texts:,}."
            return _json({"detail": detail}, 413)
        given = {name: value for name in ("threshold", "labels") if (value := getattr(body, name)) is not None}
        try:
            chosen = replace(defaults, **given) if given else defaults
            chosen.check_labels(model.config.labels)
            results = await app.state.batcher.put(body.texts, (chosen, body.rejected))
        except SpansieveError as error:
            return _json({"detail": str(error)}, 422 if isinstance(error, InputError) else 500)
        except Exception:  # the batcher has logged it, without the text
            return _json({"detail": "The model failed on this request."}, 500)
        return _json({"results": results})

    app.add_middleware(ShortcutMiddleware, path="/predict", predict=predict)
    app.add_middleware(LimitsMiddleware, options=options, token=token)  # the last added comes first

    @app.get("/health")
    async def health() -> schema.Health:
        """Answers once the model is warm."""
        return schema.Health(status="ok")

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=page_headers)

    return app


def _result(prediction: Prediction, with_rejected: bool) -> dict[str, Any]:
    result = {"entities": _records(prediction.annotated().entities)}
    return result | {"rejected": _records(rejected_spans(prediction))} if with_rejected else result


def _records(entities: Iterable[Entity]) -> list[dict[str, Any]]:
    return [{"start": e.start, "end": e.end, "text": e.text, "label": e.label, "score": e.score} for e in entities]


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:200]
    remedy = 'Send JSON such as {"texts": ["Ada moved to Oslo."]}, with Content-Type: application/json.'
    return _json({"detail": f"{place}: {first['msg']}. {remedy}"}, 422)


def _json(value: Any, status: int = 200) -> Response:
    """Answer with our own JSON encoder, which also takes lone surrogates."""
    return Response(to_json(value), status, media_type="application/json")


def _page_policy(page: str) -> str:
    (script,) = re.findall(r"<script>(.*?)</script>", page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    allowed = f"script-src 'sha256-{digest}'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:"
    return f"default-src 'none'; {allowed}"
