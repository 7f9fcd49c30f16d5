"""The report on 77 long English labels and on 119 Chinese ones: on a phone, on a desktop and on paper."""

from pathlib import Path

import pytest

from bayesmill import Classifier
from bayesmill.api.evaluation import cross_validate, evaluate
from bayesmill.evaluation.options import FoldOptions

FAULTS = Path(__file__).with_name("layout_faults.js").read_text("utf-8")
A4_WITHIN_MARGINS = 703


@pytest.fixture(scope="module")
def reports(data, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name in "banking77", "iflytek":
        classifier = Classifier(method="complement").fit(*corpus(name, "train"))
        evaluate(classifier, *corpus(name, "test"), html=str(folder / f"{name}.html"))
    folding = FoldOptions(folds=2, methods=("multinomial", "complement"))
    cross_validate([str(data / "corpora/banking77/test.tsv")], folding, html=str(folder / "cv.html"))
    return {path.stem: path.as_uri() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["banking77", "iflytek", "cv"])
def test_nothing_is_cut_or_broken_in_chromium(browser, reports, name):
    with browser.new_page() as page:
        page.goto(reports[name])
        for media, width in ("screen", 360), ("screen", 800), ("screen", 1280), ("print", A4_WITHIN_MARGINS):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate(f"() => {{ {FAULTS} }}") == [], width


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_cut_or_broken_in_firefox(firefox, reports, width):
    firefox.get(reports["banking77"])
    firefox.browsing_context.set_viewport(
        context=firefox.current_window_handle, viewport={"width": width, "height": 900}
    )
    assert firefox.execute_script("return innerWidth") == width
    assert firefox.execute_script(FAULTS) == []


def test_every_class_has_its_whole_name_and_its_own_column(browser, reports, corpus):
    labels = sorted(set(corpus("banking77", "test")[1]))
    with browser.new_page(viewport={"width": 360, "height": 900}) as page:
        page.goto(reports["banking77"])
        assert page.locator("details .side span").all_inner_texts() == labels
        assert sorted(page.locator("#classes tbody .label").all_inner_texts()) == labels
        numbers = [str(number) for number in range(1, 78)]
        assert (
            page.locator("details .side b").all_inner_texts()
            == page.locator("details .top").all_inner_texts()
            == numbers
        )
        scores = page.locator("#classes tbody td:nth-child(4)").all_inner_texts()
        lowest = sorted(scores, key=lambda score: float(score[:-1]))[:10]
        assert page.locator("#weakest td:nth-child(4)").all_inner_texts() == lowest
