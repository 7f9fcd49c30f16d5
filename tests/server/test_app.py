import json
import math
from dataclasses import replace

import pytest

from bayesmill import Classifier
from bayesmill.demo import SENTENCE, TRAIN
from bayesmill.model.schema import Schema
from bayesmill.server import answers
from bayesmill.server.options import MAX_BODY_BYTES, MAX_EXPLAINED_CHARACTERS, MAX_TEXTS
from bayesmill.server.schema import ExplainRequest, PredictRequest

DOUBTFUL = "周末看电脑，吃饭😀"


def test_one_text_gets_the_same_probabilities_everywhere(server, demo_model, cli, tmp_path):
    def post(route, **body):
        return server.client.post(route, json=body).raise_for_status().json()

    classifier = Classifier.load(demo_model)
    python = dict(zip(classifier.classes_, classifier.predict_proba([DOUBTFUL])[0].tolist(), strict=True))
    ranked = [{"label": label, "probability": python[label]} for label in sorted(python, key=python.get, reverse=True)]
    assert ranked[0]["probability"] < 0.99
    assert ranked[0] == classifier.classify(DOUBTFUL)._asdict()
    best = {**ranked[0], "known_share": classifier.known_share([DOUBTFUL])[0]}
    assert post("/predict", text=DOUBTFUL) == best
    assert post("/predict", text=DOUBTFUL, top_k=9)["top"] == ranked
    assert post("/predict", texts=["", DOUBTFUL])["predictions"][1] == best
    assert post("/predict", text=DOUBTFUL + " " * 50_000) == best  # too long for the shortcut
    assert post("/predict", texts=[DOUBTFUL] * 100)["predictions"] == [best] * 100  # and too many
    assert post("/explain", text=DOUBTFUL)["top"] == ranked

    (tmp_path / "one.txt").write_text(DOUBTFUL + "\n", "utf-8")
    from_file = cli("predict", demo_model, tmp_path / "one.txt", "--top-k", 5).stdout
    assert cli("predict", demo_model, "-", "--top-k", 5, input=DOUBTFUL).stdout == from_file
    fields = from_file.split()
    assert fields[1::2] == [candidate["label"] for candidate in ranked]
    assert list(map(float, fields[2::2])) == pytest.approx([each["probability"] for each in ranked], abs=1e-4)


def test_a_doubtful_text_gets_no_label_under_a_threshold(server):
    body = {"texts": [SENTENCE, DOUBTFUL], "min_probability": 0.99}
    assert [each["label"] for each in server.client.post("/predict", json=body).json()["predictions"]] == ["体育", None]
    assert server.client.post("/predict", json={"texts": []}).json() == {"predictions": []}


def test_a_model_keeps_to_its_own_threshold_unless_a_request_gives_one():
    classes, known = zip(*(line.split("\t") for line in TRAIN.read_text("utf-8").splitlines()), strict=True)
    model = Classifier(precision=0.8).fit(known, classes).model_
    texts = [SENTENCE, "qwzx"]

    def labels(**body):
        many = [one["label"] for one in answers.predict(model, PredictRequest(texts=texts, **body))["predictions"]]
        assert many == [answers.predict(model, PredictRequest(text=text, **body))["label"] for text in texts]
        return many

    assert labels() == labels(top_k=2) == labels(min_probability=0.01) == ["体育", None]
    assert all(labels(min_probability=0))
    assert [answers.explain(model, ExplainRequest(text=text))["answered"] for text in texts] == [True, False]


def test_an_explanation_adds_up_and_marks_the_text(server):
    text = "😀今天的比赛"
    answer = server.client.post("/explain", json={"text": text}).json()
    first, second = (candidate["probability"] for candidate in answer["top"][:2])
    total = answer["baseline"] + sum(part["weight"] for part in answer["contributions"])
    assert total == pytest.approx(answer["score"]) == pytest.approx(math.log(first / second))
    assert "".join(piece["text"] for piece in answer["pieces"]) == text
    assert "赛" in max(answer["pieces"], key=lambda piece: piece["weight"])["text"]


def test_health_and_openapi(server):
    assert server.client.get("/healthz").json() == {"status": "ok", "version": 1}
    schema = server.client.get("/openapi.json").json()
    assert set(schema["paths"]) == {"/predict", "/explain", "/model", "/healthz", "/metrics"}
    assert {"text", "texts"} < set(schema["components"]["schemas"]["PredictRequest"]["properties"])


def test_no_page_names_another_host(server):
    assert server.client.get("/docs").headers["location"] == "openapi.json"
    for route in "/", "/page.js", "/docs", "/redoc":
        assert "://" not in server.client.get(route, follow_redirects=True).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_body_is_json_whatever_its_content_type(server, encoding):
    body = json.dumps({"texts": [SENTENCE]}, ensure_ascii=False).encode(encoding)
    response = server.client.post("/predict", content=body, headers={"content-type": "text/plain"})
    assert response.json()["predictions"][0]["label"] == "体育"


BAD_BODIES = {
    "empty": b"",
    "cut short": b'{"text": "a',
    "no input": b"{}",
    "both inputs": b'{"text": "a", "texts": ["b"]}',
    "a text and a row": b'{"text": "a", "row": {}}',
    "a row for a model with no columns": b'{"row": {"text": "a"}}',
    "misspelt": b'{"text": "a", "topk": 2}',
    "not an object": b'["a"]',
    "null": b'{"text": null}',
    "number": b'{"text": 1}',
    "long number": b'{"text": ' + b"1" * 10_000 + b"}",
    "not a number": b'{"text": "a", "min_probability": NaN}',
    "no labels": b'{"text": "a", "top_k": 0}',
    "lone surrogate": b'{"text": "a\\ud800"}',
    "lone surrogate in a list": b'{"texts": ["a", "\\udfff"]}',
    "lone surrogate in a key": b'{"text": "a", "\\ud800": 1}',
    "encoded surrogate": b'{"text": "\xed\xa0\x80"}',
    "GB18030": '{"text": "比赛"}'.encode("gb18030"),
    "deep": b"[" * 100_000,
    "too many texts": json.dumps({"texts": [""] * (MAX_TEXTS + 1)}).encode(),
}


@pytest.mark.parametrize("route", ["/predict", "/explain"])
@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_body_gets_one_short_message(server, route, name):
    response = server.client.post(route, content=BAD_BODIES[name])
    assert response.status_code in (400, 422)
    assert 0 < len(response.json()["detail"]) < 200


def test_the_limits_are_exact(server):
    def status(route, content):
        return server.client.post(route, content=content).status_code

    largest = b'{"text": "a"}'.ljust(MAX_BODY_BYTES)
    assert status("/predict", largest) == status("/predict", iter([largest])) == 200
    assert status("/predict", largest + b" ") == status("/predict", iter([largest, b" "])) == 413
    assert status("/predict", json.dumps({"texts": ["a"] * MAX_TEXTS})) == 200
    assert status("/explain", json.dumps({"text": "a" * (MAX_EXPLAINED_CHARACTERS + 1)})) == 422


def test_an_explanation_names_numbered_classes():
    model = Classifier(method="multinomial").fit(["bad", "good"], [0, 1]).model_
    request = ExplainRequest(text="good", top_k=1)
    assert "class_names" not in answers.explain(model, request)
    named = replace(model, schema=Schema(class_names=(("0", "neg"), ("1", "pos"), ("2", "unused"))))
    assert answers.explain(named, request)["class_names"] == {"0": "neg", "1": "pos"}
