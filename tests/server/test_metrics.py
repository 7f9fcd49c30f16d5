import pytest

from bayesmill import Classifier
from bayesmill.server.metrics import Metrics
from bayesmill.server.options import MAX_COUNTED_LABELS
from tests.server.clients import scrape

AWKWARD = 'a"} 1\nbayesmill_texts_total 99\n# \\n 体育{x="'


def test_requests_and_answers_are_counted_and_labels_stay_text(serving, tmp_path):
    Classifier(method="multinomial").fit(["yes", "no"], [AWKWARD, "plain"]).save(tmp_path / "model")
    with serving(tmp_path / "model") as server:
        client = server.client
        client.post("/predict", json={"text": "yes"})
        client.post("/predict", json={"texts": ["no"] * 40})  # too many for the shortcut
        some = client.post("/predict", json={"texts": ["yes what", "what"], "min_probability": 0.1}).json()
        client.post("/explain", json={"text": "yes"})
        client.post("/predict", json={})
        client.post("/predict", headers={"host": "example.test"})
        client.get('/a"b')
        counts = scrape(client)
    assert {key[1:]: count for key, count in counts.items() if key[0] == "requests_total"} == {
        ("/predict", "200"): 3,
        ("/predict", "403"): 1,
        ("/predict", "422"): 1,
        ("/explain", "200"): 1,
        ("/healthz", "200"): 1,
        ("other", "404"): 1,
    }
    assert {key[1]: count for key, count in counts.items() if key[0] == "labels_total"} == {AWKWARD: 2, "plain": 40}
    assert counts["texts_total",] == counts["known_share_count",] == 43
    assert counts["unanswered_texts_total",] == counts["unknown_texts_total",] == 1
    assert counts["known_share_sum",] == pytest.approx(41 + some["predictions"][0]["known_share"])
    assert [counts["known_share_bucket", bound] for bound in ("0.0", "0.9", "+Inf")] == [1, 2, 43]
    assert counts["request_duration_seconds_bucket", "+Inf", "/predict"] == 5
    assert counts["request_duration_seconds_sum", "/predict"] > 0
    assert (counts["model_version",], counts["model_stale",]) == (1, 0)


def test_labels_past_the_limit_are_counted_together(tmp_path):
    metrics = Metrics(tmp_path)
    for number in *range(MAX_COUNTED_LABELS + 5), 0:
        metrics.count_predictions({"label": str(number), "known_share": 1.0})
    lines = metrics.exposition(1, False).decode().splitlines()
    assert {'bayesmill_labels_total{label=""} 5.0', 'bayesmill_labels_total{label="0"} 2.0'} < set(lines)
