"""A multi-label model, over HTTP and in a real browser."""

import pytest
from playwright.sync_api import expect

from bayesmill import Classifier
from bayesmill.api.training import train
from bayesmill.demo import REVIEWS
from bayesmill.training_options import TrainOptions
from tests.server.clients import scrape

TEXT = "味道很好，就是价格太贵"


@pytest.fixture(scope="module")
def served(serving, tmp_path_factory):
    path = tmp_path_factory.mktemp("reviews") / "model"
    train([str(REVIEWS)], str(path), TrainOptions(method="multinomial"))
    with serving(path) as server:
        yield server, Classifier.load(path)


def test_it_answers_with_lists(served):
    (server, classifier), post = served, lambda route, **body: served[0].client.post(route, json=body).json()
    one = classifier.classify(TEXT)._asdict()
    assert sorted(one["labels"]) == ["价格", "口味"]
    one["known_share"], empty = classifier.known_share([TEXT])[0], {"labels": [], "probabilities": [], "known_share": 0}
    assert post("/predict", text=TEXT) == one
    assert post("/predict", texts=[TEXT, ""] * 20) == {"predictions": [one, empty] * 20}
    assert len(post("/predict", text=TEXT, min_probability=0)["labels"]) == 5
    assert [top["label"] for top in post("/predict", text=TEXT, top_k=3)["top"]][:2] == one["labels"]

    why = post("/explain", text=TEXT, label="配送")
    assert (why["label"], why["rival"], why["labels"]) == ("配送", None, one["labels"])
    assert why["score"] == classifier.explain(TEXT, label="配送").score
    assert server.client.post("/explain", json={"text": TEXT, "label": "other"}).status_code == 422


def test_each_of_a_texts_labels_is_counted(served):
    client = served[0].client
    before = scrape(client)
    client.post("/predict", json={"texts": [TEXT, ""]})
    added = scrape(client) - before
    assert added["labels_total", "价格"] == added["labels_total", "口味"] == added["unanswered_texts_total",] == 1
    assert added["texts_total",] == 2


def test_the_page_explains_the_label_that_is_chosen(browser, served):
    (server, classifier), page = served, browser.new_page()
    page.goto(server.url)
    page.fill("#text", TEXT)
    expect(page.locator("#label")).to_have_text(", ".join(classifier.classify(TEXT).labels), timeout=30_000)
    for label, word in ("口味", "味"), ("价格", "贵"):
        page.get_by_role("button", name=label).click()
        expect(page.locator("#legend mark.blue")).to_have_text(label, timeout=30_000)
        assert word in "".join(page.locator("#pieces mark.blue").all_inner_texts())
