"""Requests with the model's named columns."""

import json
import re

import pytest

from tests.server.clients import MANUAL

TRAINING = "label,title,body\n" + "a,red apple,pie 7\nb,apple,red pie 2.5\nc,true,apple pie\n" * 3
ROWS = [
    {"title": "red apple", "body": "pie"},
    {"body": "red pie", "title": "apple"},
    {"title": None, "body": 7},
    {"title": "apple", "body": 7.0},
    {"title": True, "body": 2.5},
]


@pytest.fixture(scope="module")
def served(serving, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    (folder / "train.csv").write_text(TRAINING)
    columns = "--text-column", "title", "--text-column", "body"
    cli("train", "train.csv", "-o", "model", "--method", "multinomial", "--ngrams", 2, *columns, cwd=folder)
    with serving(folder / "model") as server:
        yield server.client, folder


def test_rows_get_the_answers_that_predict_gives_to_a_file_of_them(served, cli):
    client, folder = served
    (folder / "new.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    cli("predict", "model", "new.jsonl", "-o", "out.jsonl", cwd=folder)
    answers = client.post("/predict", json={"rows": ROWS}).json()["predictions"]
    for row, answer, line in zip(ROWS, answers, (folder / "out.jsonl").read_text().splitlines(), strict=True):
        expected = json.loads(line)
        assert answer["label"] == expected["predicted_label"]
        assert answer["probability"] == pytest.approx(expected["probability"], abs=1e-4)
        loosely = {"id": [1], **{name.upper(): value for name, value in row.items()}}
        assert client.post("/predict", json={"row": loosely}).json() == answer
        assert client.post("/explain", json={"row": row}).json()["label"] == answer["label"]
    assert client.post("/predict", json={"rows": ROWS * 10}).json()["predictions"] == answers * 10
    assert client.post("/predict", json={"rows": []}).json() == {"predictions": []}
    assert client.get("/model").json()["text_columns"] == ["title", "body"]


def test_the_documented_rows_are_answered(served):
    assert len(served[0].post("/predict", content=re.search("```json\n(.*)", MANUAL)[1]).json()["predictions"]) == 2


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("/predict", {"rows": [ROWS[0], {"title": "a"}]}, "row 2 has no column 'body'"),
        ("/predict", {"row": {"title": "a", "body": ["b"]}}, "'body' of row 1 is not a text"),
        ("/explain", {"row": {"title": "\ud800", "body": ""}}, "surrogate"),
        ("/explain", {"row": {"title": "a" * 60_000, "body": "b" * 60_000}}, "100,000 characters"),
    ],
)
def test_a_bad_row_is_named(served, route, body, message):
    response = served[0].post(route, content=json.dumps(body))
    assert response.status_code == 422
    assert message in response.json()["detail"]
