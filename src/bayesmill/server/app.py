"""The routes."""

import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib import metadata, resources
from typing import Any, Protocol

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPBearer
from pydantic import ValidationError
from pydantic_core import to_json

from bayesmill.model import Model
from bayesmill.server import answers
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
)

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

    model: Model
    version: int


def create_app(
    served: Served,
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
    def predict(request: PredictRequest) -> Response:
        """The likeliest label of one text, or of each of several. A multi-label model gives lists of labels."""
        return Response(to_json(answers.predict(served.model, request)), media_type="application/json")

    @app.post("/explain", responses=_REFUSALS, dependencies=secured)
    def explain(request: ExplainRequest) -> Explained:
        """A prediction, with the features that spoke for it and against it."""
        model = served.model
        if request.label is not None and request.label not in model.labels:
            raise HTTPException(422, "body.label: the model has no such label")
        return answers.explain(model, request)

    @app.get("/healthz")
    async def healthz() -> Health:
        """Answers once a model is loaded."""
        return {"status": "ok", "version": served.version}

    def predict_few(body: bytes) -> bytes | None:
        try:
            request = PredictRequest.model_validate_json(body)
        except ValidationError:
            return None  # the route says what is wrong
        return to_json(answers.predict(served.model, request)) if len(request.texts or ()) <= _FEW_TEXTS else None

    return Middleware(app, predict_few, loopback=loopback, key=key)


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
