import asyncio
from types import SimpleNamespace

import httpx
import pytest

from bayesmill.model.file import load_model
from bayesmill.server.app import create_app


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_answered(server, host):
    assert server.client.post("/predict", json={"text": "a"}, headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["example.test", "localhost.example.test", "127.0.0.1.example.test", "[", ""])
def test_a_foreign_host_header_is_refused(server, host):
    assert server.client.post("/predict", json={"text": "a"}, headers={"host": host}).status_code == 403
    assert server.client.get("/", headers={"host": host}).status_code == 403


def test_beyond_loopback_any_host_is_answered_but_only_with_the_key(demo_model):
    served = SimpleNamespace(model=load_model(str(demo_model)), version=1)
    transport = httpx.ASGITransport(create_app(served, loopback=False, key="sesame"))  # in this process, with no socket

    def ask(method, route, header=""):
        request = httpx.Request(
            method, f"http://example.test{route}", json={"text": "a"}, headers={"authorization": header}
        )
        return asyncio.run(httpx.AsyncClient(transport=transport).send(request))

    for route in "/predict", "/explain":
        for header, status in ("", 401), ("Bearer sesam", 401), ("Basic sesame", 401), ("Bearer sesame", 200):
            assert ask("POST", route, header).status_code == status
    assert ask("GET", "/healthz").status_code == 200
    assert ask("GET", "/openapi.json").json()["paths"]["/predict"]["post"]["security"] == [{"HTTPBearer": []}]
