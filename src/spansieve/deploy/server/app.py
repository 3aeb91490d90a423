"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib import resources
from typing import Any

from fastapi import Depends, FastAPI, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.routing import Route

from spansieve.core.environment import version
from spansieve.core.errors import InputError, SpansieveError
from spansieve.core.pages import policy_of
from spansieve.deploy.server import schema
from spansieve.deploy.server.answers import Predicting, answer, options_of
from spansieve.deploy.server.batcher import Batcher, QueuedBackend
from spansieve.deploy.server.limits import limited_route
from spansieve.deploy.server.observing import Metrics, ObservingMiddleware, RequestLog
from spansieve.formats import to_json
from spansieve.inference.pipeline import LoadedModel
from spansieve.inference.rules import with_rules_read
from spansieve.options.jobs import ServeOptions
from spansieve.options.prediction import PredictOptions

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The server has a token, and the request lacks it.",
    408: "The body came too slowly.",
    413: "The body is too large, or has too many texts.",
    422: "The body is not a valid request.",
    503: "The queue is full; see Retry-After.",
}


def make_app(
    model: LoadedModel, fingerprint: str, defaults: PredictOptions, options: ServeOptions, token: str | None
) -> FastAPI:
    """Build the application, and warm the model up."""
    defaults, metrics, log = with_rules_read(defaults), Metrics(), None if options.quiet else RequestLog()
    work = partial(answer, replace(model, backend=QueuedBackend(model.backend, options.workers)))
    for rejected in (False, True):
        work(["Ada Lovelace moved from London to Oslo."], Predicting(defaults, rejected))
    batcher = Batcher(work, options.workers)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        batcher.close()
        if log:
            log.close()

    app = FastAPI(
        title="spansieve",
        version=version(),
        docs_url=None,  # FastAPI's documentation pages load their scripts from elsewhere
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"logs": False},  # they could quote a request
    )
    page = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page_headers = {"Content-Security-Policy": policy_of(page, is_served=True), "X-Content-Type-Options": "nosniff"}

    @app.get("/health")
    async def health() -> schema.Health:
        """Answers once the model is warm."""
        return schema.Health(status="ok")

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=page_headers)

    app.router.route_class = limited_route(options, token)  # for the routes below
    guarded = [Depends(HTTPBearer(auto_error=False))] if token else []  # for the schema; the route checks it
    refusals: dict[int | str, Any] = {
        status: {"model": schema.Refusal, "description": text} for status, text in _REFUSALS.items()
    }

    async def respond(body: schema.PredictRequest | schema.RedactRequest) -> Response:
        if len(body.texts) > options.max_texts:
            detail = f"There are {len(body.texts):,} texts, and the limit is {options.max_texts:,}."
            return _json({"detail": detail}, 413)
        try:
            results = await batcher.put(body.texts, options_of(body, defaults, model.config.labels))
        except SpansieveError as error:
            return _json({"detail": str(error)}, 422 if isinstance(error, InputError) else 500)
        except Exception:  # the batcher has logged it, without the text
            return _json({"detail": "The model failed on this request."}, 500)
        metrics.texts.inc(len(results))
        metrics.characters.inc(sum(map(len, body.texts)))
        return _json({"results": results})

    @app.post("/predict", response_model=schema.PredictResponse, responses=refusals, dependencies=guarded)
    async def predict(body: schema.PredictRequest) -> Response:
        """Find the entities in texts."""
        return await respond(body)

    @app.post("/redact", response_model=schema.RedactResponse, responses=refusals, dependencies=guarded)
    async def redact(body: schema.RedactRequest) -> Response:
        """Mask names and identifiers. This is not anonymisation."""
        return await respond(body)

    @app.get("/info", response_model=schema.Info, dependencies=guarded)
    async def info() -> Response:
        """What is being served."""
        facts = {"labels": model.config.labels, "kind": model.config.spec.model, "fingerprint": fingerprint}
        return _json(facts | {"version": app.version})

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=guarded)
    async def prometheus() -> Response:
        """Counts and times, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    routes = {route.path for route in app.routes if isinstance(route, Route)}
    app.add_middleware(ObservingMiddleware, routes=routes, metrics=metrics, log=log)
    return app


def _json(value: Any, status: int = 200) -> Response:
    """Answer with our own JSON encoder, which also takes lone surrogates."""
    return Response(to_json(value), status, media_type="application/json")
