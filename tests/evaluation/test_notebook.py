"""What `_repr_html_` gives a notebook, in a real browser."""

import pytest

from bayesmill import Classifier
from bayesmill.api.evaluation import cross_validate, evaluate
from bayesmill.demo import REVIEWS
from bayesmill.evaluation.options import FoldOptions

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def show(browser):
    with browser.new_page() as page:

        def shown(result):
            page.set_content(result._repr_html_())
            assert page.locator("script, style, img").count() == 0
            return page

        yield shown


@pytest.fixture(scope="module")
def classifier():
    return Classifier(method="multinomial", tokenizer="whitespace").fit([f"good {SCRIPT}", "bad <img>"], [SCRIPT, "no"])


def test_an_explanation_marks_its_text(show, classifier):
    page = show(explanation := classifier.explain(text := f"good bad {SCRIPT} new"))
    assert page.locator("blockquote").inner_text() == text
    assert page.locator("blockquote mark").all_inner_texts() == ["good", "bad", SCRIPT]
    assert f"{SCRIPT} ({explanation.probability:.2%}) against no" in page.locator("p").inner_text()
    assert page.locator("tr", has_text="bad").inner_text().split() == ["bad", "no", "-0.69"]
    assert show(classifier.explain("")).locator("td").count() == 0


def test_an_explanation_of_one_among_several_labels_gives_its_cut_off(show):
    explanation = Classifier(method="multinomial").fit(["a b", "b", "c"], [[1, 2], [2], []]).explain("a", label=1)
    assert f"its absence (it is given from {explanation.cutoff:.2%})" in show(explanation).locator("p").inner_text()


def test_an_evaluation_shows_its_figures_and_weakest_classes(show, classifier):
    page = show(evaluate(classifier, ["good", "bad", "bad"], [SCRIPT, "no", SCRIPT]))
    assert "66.67%" in page.locator("tr", has_text="accuracy").inner_text()
    assert page.locator("td.rival").all_inner_texts() == ["no (1)", ""]


def test_a_cross_validation_shows_its_settings(show):
    result = cross_validate([str(REVIEWS)], FoldOptions(methods=("multinomial",), alphas=(0.1, 1)))
    text = show(result).locator("body").inner_text()
    assert f"{result.best.name} (best)" in text
    assert f"{result.best.pooled.micro_f1:.2%}" in text
