import asyncio

import httpx
import pytest

from bayesmill.server.app import create_app
from bayesmill.server.metrics import Metrics
from bayesmill.server.snapshots import Publisher, Subscriber


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_answered(server, host):
    assert server.client.post("/predict", json={"text": "a"}, headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["example.test", "localhost.example.test", "127.0.0.1.example.test", "[", ""])
def test_a_foreign_host_header_is_refused(server, host):
    assert server.client.post("/predict", json={"text": "a"}, headers={"host": host}).status_code == 403
    assert server.client.get("/", headers={"host": host}).status_code == 403


def test_a_short_prediction_needs_the_key_too(serving, demo_model):
    with serving(demo_model, key="sesame") as server:
        for header, status in ("Basic sesame", 401), ("Bearer sesame", 200), ("Bearer sesam", 401):
            response = server.client.post("/predict", json={"text": "a"}, headers={"authorization": header})
            assert response.status_code == status


def test_beyond_loopback_any_host_is_answered_but_only_with_the_key(demo_model, tmp_path):
    Publisher(str(demo_model), tmp_path)
    app = create_app(Subscriber(tmp_path, "demo.model"), Metrics(tmp_path), loopback=False, key="sesame")
    transport = httpx.ASGITransport(app)  # in this process, with no socket

    def ask(method, route, header=""):
        request = httpx.Request(
            method, f"http://example.test{route}", json={"text": "a"}, headers={"authorization": header}
        )
        return asyncio.run(httpx.AsyncClient(transport=transport).send(request))

    for method, route in ("POST", "/predict"), ("POST", "/explain"), ("GET", "/model"), ("GET", "/metrics"):
        for header, status in ("", 401), ("Bearer sesam", 401), ("Basic sesame", 401), ("Bearer sesame", 200):
            assert ask(method, route, header).status_code == status
    assert ask("GET", "/healthz").status_code == 200
    assert ask("GET", "/openapi.json").json()["paths"]["/predict"]["post"]["security"] == [{"HTTPBearer": []}]
