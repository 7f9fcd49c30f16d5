import re

from tests.server.clients import MANUAL


def test_the_metrics_are_the_documented_ones(server):
    served = re.findall(r"^# TYPE (\S+)", server.client.get("/metrics").text, re.MULTILINE)
    assert set(served) == set(re.findall(r"`(bayesmill_\w+)`", MANUAL))


def test_the_examples_are_answered_with_documented_keys(server):
    examples = re.findall(r"^curl http://127.0.0.1:8000(\S+)(?: -d '(.*)')?$", MANUAL, re.MULTILINE)
    assert len(examples) == MANUAL.count("curl ")
    for route, body in examples:
        answer = server.client.request("POST" if body else "GET", route, content=body).raise_for_status().json()
        assert all(f"`{key}`" in MANUAL for key in answer)
