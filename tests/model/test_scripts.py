import json

import numpy as np
import pytest

from bayesmill import BayesmillError, Classifier, tensors
from bayesmill.api import models
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.model.file import model_from_bytes, model_pieces

SIMPLIFIED = ["经济 发展 银行", "银行 贷款 经济", "球队 比赛 冠军", "冠军 球队 训练"]
TRADITIONAL = ["經濟 發展 銀行", "銀行 貸款 經濟", "球隊 比賽 冠軍", "冠軍 球隊 訓練"]
LABELS = ["财经", "财经", "体育", "体育"]


@pytest.fixture(scope="module")
def convert():
    opencc = pytest.importorskip("opencc")
    return lambda direction, texts: opencc.OpenCC(direction).convert("\n".join(texts)).split("\n")


def read_as(classifier):
    variants = classifier.model_.analyzer.variants
    return dict(zip(variants[::2], variants[1::2], strict=True))


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace", "jieba"])
@pytest.mark.parametrize(("own", "other"), [(SIMPLIFIED, TRADITIONAL), (TRADITIONAL, SIMPLIFIED)])
def test_the_other_script_gets_the_same_answers(tmp_path, tokenizer, own, other):
    Classifier(tokenizer=tokenizer).fit(own, LABELS).save(tmp_path / "model")
    classifier = Classifier.load(tmp_path / "model")
    assert list(classifier.predict(other)) == LABELS
    assert np.array_equal(classifier.predict_proba(other), classifier.predict_proba(own))
    assert list(map(classifier.classify, other)) == list(map(classifier.classify, own))
    ours, theirs = (classifier.explain(texts[0]).contributions for texts in (own, other))
    assert [(entry.weight, entry.spans) for entry in ours] == [(entry.weight, entry.spans) for entry in theirs]


def test_the_command_line_reads_it_too(tmp_path, cli):
    for name, texts in ("train.tsv", SIMPLIFIED), ("test.tsv", TRADITIONAL):
        (tmp_path / name).write_text("".join(map("{}\t{}\n".format, LABELS, texts)), "utf-8")
    cli("train", tmp_path / "train.tsv", "-o", tmp_path / "model")
    assert json.loads(cli("evaluate", tmp_path / "model", tmp_path / "test.tsv", "--json").stdout)["accuracy"] == 1
    assert json.loads(cli("inspect", tmp_path / "model", "--json").stdout)["analyzer"]["variants"] > 10


def test_the_commonest_form_wins_and_a_stray_text_changes_nothing():
    classifier = Classifier().fit(["發展 皇后"] + ["以後 發展", "以後 頭髮 發"] * 10, ["a"] + ["a", "b"] * 10)
    assert {"发": "發", "后": "後", "头": "頭"}.items() <= read_as(classifier).items()
    assert not {*"髮後發"} & read_as(classifier).keys()
    assert read_as(Classifier().fit(SIMPLIFIED * 20 + TRADITIONAL[:1], LABELS * 20 + LABELS[:1]))["經"] == "经"


def test_script_stays_evidence_where_it_tells_the_classes():
    for copies in 1, 100:  # also where the other script is rare
        classifier = Classifier().fit(SIMPLIFIED * copies + TRADITIONAL[:2], ["简"] * 4 * copies + ["繁"] * 2)
        assert not read_as(classifier)


def test_japanese_keeps_the_characters_that_it_tells_apart():
    texts = ["飛行機で東京から中国へ行く", "機械の学会は来週に開かれる"] * 20 + ["机の上の本"]
    assert not {*"".join(texts)} & read_as(Classifier().fit(texts, ["a", "b"] * 20 + ["a"])).keys()


def test_stop_words_go_in_either_script():
    classifier = Classifier(stop_words=["我们"]).fit(["经济我们银行", "球队"], ["a", "b"])
    assert classifier.classify("經濟我們銀行") == classifier.classify("经济银行")


@pytest.mark.parametrize("method", ["multinomial", "bernoulli", "complement"])
def test_the_textbook_methods_read_what_is_written(method):
    assert not read_as(Classifier(method=method).fit(SIMPLIFIED, LABELS))


def test_update_and_merge_count_what_is_written(tmp_path):
    def trained(texts):
        return Classifier(updatable=True).fit(texts, LABELS * (len(texts) // 4))

    trained(SIMPLIFIED).save(tmp_path / "model")
    updated = Classifier.load(tmp_path / "model").partial_fit(TRADITIONAL, LABELS)
    everything, merged = trained(SIMPLIFIED + TRADITIONAL), trained(SIMPLIFIED).merge(trained(TRADITIONAL))
    assert len({b"".join(model_pieces(each.model_)) for each in (everything, updated, merged)}) == 1


def test_a_training_text_is_recognised_though_it_is_read_otherwise():
    texts = SIMPLIFIED * 20 + TRADITIONAL[:1]
    model = Classifier().fit(texts, LABELS * 20 + LABELS[:1]).model_
    (scored,) = model.score(Batch(Strings.of(TRADITIONAL[:2])), hashes=True)
    assert np.isin(scored.token_hashes, model.sketch).tolist() == [True, False]


def test_impossible_variants_are_refused():
    description, arrays = tensors.unpack(b"".join(model_pieces(Classifier().fit(SIMPLIFIED, LABELS).model_)))
    data = b"".join(tensors.pack(description, arrays | {"variants": np.array([0x41, 0x767C], np.uint16)}))
    with pytest.raises(BayesmillError, match="damaged"):
        model_from_bytes(data, "model")


def test_headlines_lose_under_a_point_in_either_direction(corpus, convert):
    (texts, labels), (tests, truth) = corpus("thucnews_titles", "train"), corpus("thucnews_titles", "test")
    simplified, traditional = Classifier().fit(texts, labels), Classifier().fit(convert("s2tw", texts), labels)
    for direction in "s2t", "s2tw", "s2hk", "s2twp":
        assert simplified.score(convert(direction, tests), truth) > simplified.score(tests, truth) - 0.01
    assert traditional.score(tests, truth) > traditional.score(convert("s2tw", tests), truth) - 0.01


def test_a_compact_model_keeps_the_variants_that_it_can_use(tmp_path, corpus, convert):
    (texts, labels), (tests, truth) = corpus("waimai", "train"), corpus("waimai", "test")
    whole = Classifier().fit(texts, labels)
    whole.save(tmp_path / "model")
    models.compact(str(tmp_path / "model"), str(tmp_path / "small"), 0.05)
    small = Classifier.load(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size <= 50_000
    assert 0 < len(read_as(small)) < len(read_as(whole))
    assert small.score(convert("s2t", tests), truth) > small.score(tests, truth) - 0.01
