"""The report, in a real browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayesmill import Classifier
from bayesmill.api.evaluation import cross_validate, evaluate
from bayesmill.api.training import train
from bayesmill.demo import REVIEWS, TEST, TRAIN
from bayesmill.evaluation.options import FoldOptions
from bayesmill.training_options import TrainOptions

WIDE, NARROW = 1280, 360


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens report.html, which may ask for nothing else and raise no error."""
    page, events, url = browser.new_page(), [], (tmp_path / "report.html").as_uri()
    page.on("request", lambda request: request.url == url or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def opened():
        page.goto(url)
        for width in NARROW, WIDE:
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    page.close()
    assert events == []


@pytest.fixture
def report_on(open_report, tmp_path):
    def evaluated(training, test, **options):
        train([str(training)], str(tmp_path / "news.model"), TrainOptions(method="multinomial", **options))
        return evaluate(str(tmp_path / "news.model"), [str(test)], html=str(tmp_path / "report.html")), open_report()

    return evaluated


def check_ids(page, path):
    lines = Path(path).read_text("utf-8").splitlines()
    found = [lines[int(name.removeprefix("id ")) - 1] for name in page.locator("article .id").all_inner_texts()]
    shown = (page.locator(f"article {part}").all_inner_texts() for part in ("b.blue", ".marked"))
    assert found == list(map("\t".join, zip(*shown, strict=True))) != []


def test_it_shows_the_evaluation(report_on):
    evaluation, page = report_on(TRAIN, TEST)
    assert page.locator("#headlines b").first.inner_text() == f"{evaluation.accuracy:.2%}"
    assert page.locator("#classes tbody .label").all_inner_texts() == ["体育", "旅游", "科技", "美食", "财经"]
    assert page.locator(".heat i").all_inner_texts() == [str(n) for n in evaluation.confusion().ravel() if n]
    assert page.locator("#reliability circle").count() == len(evaluation.reliability()) > 6
    assert sum(map(int, page.locator("#reliability td:nth-child(2)").all_inner_texts())) == evaluation.documents
    assert page.locator("#coverage polyline").evaluate("line => line.points.length") == len(evaluation.coverage())
    assert "赛" in page.locator("#telling dd").first.locator("span").all_inner_texts()
    mistakes = evaluation.tally.mistakes
    assert page.locator("article .marked").all_inner_texts() == [mistake.text for mistake in mistakes]
    assert page.locator("article:has(mark.orange)").count() == len(mistakes) > 0
    assert str(TEST.parent) not in page.content()
    check_ids(page, TEST)


def test_a_mistake_has_the_id_of_the_first_row_with_its_text_and_label(open_report, cli, tmp_path):
    classifier, html = Classifier(method="multinomial").fit(["one", "two"], ["a", "b"]), str(tmp_path / "report.html")
    classifier.save(tmp_path / "model")
    frame = pd.DataFrame({"id": ["w", "<i>x", "y", "z"], "label": ["a", "b", "b", "b"], "text": ["one"] * 3 + ["two"]})
    for inputs, expected in ([frame], "id <i>x"), ([frame.text, frame.label], "id 1"):
        evaluate(classifier, *inputs, html=html)
        assert open_report().locator("article .id").all_inner_texts() == [expected]
    cli("evaluate", tmp_path / "model", "-", "--html", html, input=frame.to_csv(sep="\t", index=False))
    assert open_report().locator("article .id").all_inner_texts() == ["id <i>x"]


def test_a_class_with_no_test_document_is_not_a_failure(report_on, write_corpus):
    training = write_corpus("train.tsv", [(f"c{n:02}", f"w{n}") for n in range(12)])
    test = [(f"c{n:02}", f"w{n}") for n in range(1, 12)] + [("c05", "w0")] * 9 + [("c07", "w0")]
    _, page = report_on(training, write_corpus("test.tsv", test))
    assert page.locator("#classes tbody tr").last.inner_text().split() == ["c00", "no", "test", "document", "0"]
    assert "1 class was predicted" in page.locator("#classes p").inner_text()
    assert page.locator("#weakest td.label").all_inner_texts() == ["c05", "c00 (9)", "c07", "c00 (1)"]


def test_heat_cells_stand_under_their_labels(report_on):
    evaluation, page = report_on(TRAIN, TEST)
    pair = evaluation.most_confused()[0]
    cell = page.locator(f'.heat i[title^="{pair.label} → {pair.predicted}"]').bounding_box()
    assert cell["y"] == pytest.approx(page.locator(".heat .side", has_text=pair.label).bounding_box()["y"], abs=1)
    assert cell["x"] == pytest.approx(page.locator(".heat .top", has_text=pair.predicted).bounding_box()["x"], abs=1)


def test_markup_in_labels_and_texts_stays_text(report_on, write_corpus):
    script, image = "<script>alert(1)</script>", '"><img src=x onerror=alert(1)>'
    training = write_corpus("train.tsv", [(script, f"{script} one"), (image, "<b>two</b> {{ 7 * 7 }}")] * 3)
    test = write_corpus("test&amp;.tsv", [(image, f"{script} one"), (script, "<b>two</b>"), ("</style><hr>", "x")])
    _, page = report_on(training, test, tokenizer="whitespace")
    assert page.locator("script, img, hr, article .marked b").count() == 0
    assert {script, image} < set(page.locator("#classes .label").all_inner_texts())
    assert page.locator("article .marked").all_inner_texts() == [f"{script} one", "<b>two</b>"]
    assert script in page.locator("#telling span").all_inner_texts()
    assert "</style><hr>" in page.locator(".warning").last.inner_text()
    assert Path(test).name in page.locator("body > header").inner_text()


def test_labels_with_nowhere_to_break_still_fit_a_phone(open_report, tmp_path):
    labels = ["W" * 300, "很长的类别名称" * 9, "Donaudampfschifffahrtsgesellschaft"]
    classifier = Classifier(method="multinomial").fit(["a", "b", "c"], labels)
    evaluate(classifier, ["b", "c", "a"], labels, html=str(tmp_path / "report.html"))
    page = open_report()
    assert page.locator(".heat .side span").all_inner_texts() == sorted(labels)


def test_119_classes_stay_readable(data, open_report, tmp_path):
    inputs = [str(path) for path in (data / "corpora" / "iflytek").glob("*.tsv")]
    cross_validate(inputs, FoldOptions(folds=2, methods=("complement",)), html=str(tmp_path / "report.html"))
    page = open_report()
    assert page.locator("#classes tbody tr").count() == page.locator("details .side").count() == 119
    sizes = page.locator(".heat i, .heat span").evaluate_all("all => all.map(e => getComputedStyle(e).fontSize)")
    assert min(float(size.removesuffix("px")) for size in sizes) >= 9
    box = page.locator("details .scroll")
    box.evaluate("box => box.scrollTo(1e4, 1e4)")
    assert page.locator("details .side").last.bounding_box()["x"] == pytest.approx(box.bounding_box()["x"], abs=1)
    assert page.locator("details .top").last.bounding_box()["y"] == pytest.approx(box.bounding_box()["y"], abs=1)


def test_a_cross_validation_adds_its_folds_and_comparison(open_report, tmp_path):
    folding = FoldOptions(folds=3, methods=("bernoulli", "complement"), alphas=(50, 1))
    result = cross_validate([str(TRAIN)], folding, html=str(tmp_path / "report.html"))
    page = open_report()
    assert page.locator("#folds td:first-child").all_inner_texts() == ["1", "2", "3", "mean", "std"]
    ranked = sorted(result.trials, key=lambda trial: -trial.pooled.accuracy)
    assert ranked != result.trials
    names = [f"{ranked[0].name} (best)", *(trial.name for trial in ranked[1:])]
    assert page.locator("#comparison td:first-child").all_inner_texts() == names
    leads = np.subtract(*([fold.accuracy for fold in trial.folds] for trial in ranked[:2]))
    lead = ranked[0].pooled.accuracy - ranked[1].pooled.accuracy
    assert result.to_dict()["margin"] == pytest.approx(
        {"lead": lead, "std": leads.std(ddof=1), "folds_won": sum(leads > 0)}
    )
    assert f"({names[1]}) by {100 * lead:.2f} ±" in page.locator("#margin").inner_text()
    check_ids(page, TRAIN)


def test_a_perfect_model_of_one_class_has_a_report(report_on, write_corpus):
    corpus = write_corpus("one.tsv", [("a", "some text"), ("a", "more text")])
    _, page = report_on(corpus, corpus)
    assert "no mistake" in page.locator("#mistakes").inner_text()
    assert page.locator("body > header p").inner_text().endswith("2 documents · 1 class")
    assert page.locator(".warning code").all_inner_texts() == ["bayesmill split", "bayesmill cv"]
    assert "`" not in page.locator("body").inner_text()


def test_thousands_of_classes_give_a_page_of_bounded_size(report_on, write_corpus, tmp_path):
    training = write_corpus("train.tsv", [(f"c{n}", f"w{n}") for n in range(3000)])
    _, page = report_on(training, write_corpus("test.tsv", [(f"c{n}", f"w{n - n % 2}") for n in range(3000)]))
    assert "200 classes with the most mistakes" in page.locator("#classes p").inner_text()
    assert (tmp_path / "report.html").stat().st_size < 500_000


def test_it_shows_a_multi_label_cross_validation(open_report, tmp_path):
    folding = FoldOptions(methods=("multinomial",), alphas=(0.1, 1))
    pooled = cross_validate([str(REVIEWS)], folding, html=str(tmp_path / "report.html")).best.pooled
    page = open_report()
    assert page.locator("#headlines b").first.inner_text() == f"{pooled.micro_f1:.2%}"
    assert page.locator("#classes tbody tr").count() == 5
    assert page.locator("#mistakes article").count() == len(pooled.tally.mistakes) > 0
    assert "recall" in page.locator("#coverage").inner_text().lower()
