"""The routes."""

import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from importlib import metadata, resources
from typing import Any, Protocol

from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from fastapi.security import HTTPBearer
from pydantic_core import to_json

from bayesmill.server import answers
from bayesmill.server.metrics import CONTENT_TYPE, Metrics
from bayesmill.server.middleware import Middleware
from bayesmill.server.schema import (
    Explained,
    ExplainRequest,
    Health,
    MultiLabelPrediction,
    Prediction,
    Predictions,
    PredictRequest,
    Refusal,
    ServedModel,
)
from bayesmill.server.snapshots import Snapshot

_FEW_TEXTS = 32  # more would hold up the event loop, so they go to a thread
_PREDICTED = Prediction | MultiLabelPrediction | Predictions
_POLICY = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "The API key is missing or wrong"},
    413: {"model": Refusal, "description": "The body is too large"},
    422: {"model": Refusal, "description": "The body is not a valid request"},
}


class Served(Protocol):
    """Whatever holds the current model."""

    name: str
    snapshot: Snapshot

    def is_stale(self) -> bool: ...


def create_app(
    served: Served,
    metrics: Metrics,
    *,
    loopback: bool = True,
    key: str | None = None,
    lifespan: Callable[[FastAPI], AbstractAsyncContextManager[None]] | None = None,
) -> Middleware:
    # FastAPI's own pages of documentation load their scripts from another host.
    version = metadata.version("bayesmill")
    app = FastAPI(title="bayesmill", version=version, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.exception_handler(RequestValidationError)(_refuse)
    _add_page(app)
    secured = [Depends(HTTPBearer(auto_error=False))] if key else []  # for OpenAPI: the middleware checks it

    @app.post("/predict", response_model=_PREDICTED, responses=_REFUSALS, dependencies=secured)
    async def predict(request: PredictRequest) -> Response:
        """The likeliest label of one text, or of each of several. A multi-label model gives lists of labels."""
        answer = await run_in_threadpool(answers.predict, served.snapshot.model, request)
        metrics.count_predictions(answer)
        return Response(to_json(answer), media_type="application/json")

    @app.post("/explain", responses=_REFUSALS, dependencies=secured)
    def explain(request: ExplainRequest) -> Explained:
        """A prediction, with the features that spoke for it and against it."""
        snapshot = served.snapshot
        return {**answers.explain(snapshot.model, request), "version": snapshot.version}

    def health(snapshot: Snapshot) -> Health:
        return {"status": "stale" if served.is_stale() else "ok", "version": snapshot.version}

    @app.get("/healthz")
    async def healthz() -> Health:
        """Answers once a model is loaded."""
        return health(served.snapshot)

    @app.get("/model", dependencies=secured)
    async def model() -> ServedModel:
        """The model that is being served."""
        snapshot = served.snapshot
        return {
            **health(snapshot),
            "name": served.name,
            "modified": datetime.fromtimestamp(snapshot.modified, UTC),
            "label_count": len(snapshot.model.labels),
            "text_columns": list(snapshot.model.schema.text_columns),
        }

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=secured)
    def prometheus() -> Response:
        """The counts of all workers, in Prometheus's text format."""
        return Response(metrics.exposition(served.snapshot.version, served.is_stale()), media_type=CONTENT_TYPE)

    def predict_few(body: bytes) -> bytes | None:
        request = PredictRequest.model_validate_json(body)
        if len(request.texts or request.rows or ()) > _FEW_TEXTS:
            return None
        answer = answers.predict(served.snapshot.model, request)
        metrics.count_predictions(answer)
        return to_json(answer)

    return Middleware(app, predict_few, metrics, loopback=loopback, key=key)


def _add_page(app: FastAPI) -> None:
    files = resources.files("bayesmill")
    theme = (files / "evaluation/report/theme.css").read_text("utf-8")
    html = (files / "server/page.html").read_text("utf-8").replace("/* theme */", theme)
    javascript = (files / "server/page.js").read_bytes()

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})

    @app.get("/page.js", include_in_schema=False)
    async def script() -> Response:
        return Response(javascript, media_type="text/javascript")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return RedirectResponse("openapi.json")


async def _refuse(_: Request, error: RequestValidationError) -> Response:
    """Name the first fault. FastAPI's own answer repeats the input, which may be huge or impossible to encode."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        detail = f"the body is not JSON: {fault['ctx']['error']} (character {fault['loc'][1]})"
    else:
        detail = f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg'].removeprefix('Value error, ')}"
    return Response(json.dumps({"detail": detail}), 422, media_type="application/json")
