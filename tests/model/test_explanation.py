import json
import math
from importlib.resources import files

import pytest

from bayesmill import BayesmillError, Classifier
from bayesmill.model.compaction import compact_model
from bayesmill.model.file import model_pieces

ROWS = [line.split("\t") for line in files("bayesmill.demo").joinpath("train.tsv").read_text("utf-8").splitlines()]
LABELS, TEXTS = map(list, zip(*ROWS, strict=True))
OPTIONS = [
    {},
    {"method": "multinomial"},
    {"method": "bernoulli", "tokenizer": "jieba"},
    {"method": "complement", "weighting": "tfidf", "normalize_weights": True},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_contributions_add_up_to_the_log_odds(options):
    classifier, text = Classifier(**options).fit(TEXTS, LABELS), "😀央行发布报告，银行股上涨。央行"
    found = classifier.explain(text)
    assert (found.label, found.probability) == pytest.approx(classifier.classify(text))
    assert found.score == pytest.approx(math.log(found.probability / found.rival_probability))
    assert found.baseline + sum(entry.weight for entry in found.contributions) == pytest.approx(found.score)
    bank = next(entry for entry in found.contributions if entry.feature == "央行")
    assert bank.weight > 0
    assert bank.spans == [(1, 3), (14, 16)]


def test_a_contribution_by_hand():
    classifier = Classifier(method="multinomial").fit(["good good fun", "bad dull"], [1, 0])
    found = classifier.explain("Good, GOOD but dull")
    assert (found.label, found.rival, found.baseline) == (1, 0, 0)
    assert [(entry.feature, entry.weight, entry.spans) for entry in found.contributions] == [
        ("good", pytest.approx(2 * math.log(3 / 7 * 6)), [(0, 4), (6, 10)]),
        ("dull", pytest.approx(math.log(1 / 7 * 3)), [(15, 19)]),
    ]
    with pytest.raises(BayesmillError, match="no label '2'"):
        classifier.explain("good", against=2)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_telling_features_are_those_of_the_class_alone(options):
    texts = [f"the {word} {number}" for number in range(8) for word in ("goal", "bank", "film")]
    facts = Classifier(**options).fit(texts, ["sport", "money", "arts"] * 8).inspect(top=1)
    assert facts["class_documents"] == {"arts": 8, "money": 8, "sport": 8}
    assert [features[0].split()[-1] for features in facts["telling_features"].values()] == ["film", "bank", "goal"]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_compact_model_fits_its_size_and_still_knows_the_topic(options):
    model = Classifier(**options).fit(TEXTS, LABELS).model_
    size = len(b"".join(model_pieces(model))) // 3
    small = compact_model(model, size)
    assert size * 0.9 < len(b"".join(model_pieces(small))) <= size
    assert small.classify("银行下调贷款利率").label == model.classify("银行下调贷款利率").label


def test_the_compact_sogou_model(cli, data, tmp_path):
    sogou = data / "corpora/sogou"
    cli("train", sogou / "train.tsv", "-o", tmp_path / "full")
    cli("compact", tmp_path / "full", "-o", tmp_path / "small")
    full, small = (
        json.loads(cli("evaluate", tmp_path / name, sogou / "test.tsv", "--json").stdout) for name in ("full", "small")
    )
    assert (tmp_path / "small").stat().st_size <= 5e6
    assert small["accuracy"] >= max(full["accuracy"] - 0.01, 0.922)
