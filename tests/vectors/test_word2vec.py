"""`embed`, with the real gensim."""

import numpy as np
import pytest

from bayesmill import Classifier
from bayesmill.api.embedding import embed
from bayesmill.errors import BayesmillError
from bayesmill.vectors.options import EmbedOptions

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

SPORT = ["足球", "球赛", "教练", "球员", "冠军", "联赛"]
MONEY = ["股票", "基金", "银行", "利率", "债券", "汇率"]


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("texts") / "unlabelled.txt"
    lines = ("，".join(random.choice(topic, 20)) + "。\n" for _ in range(500) for topic in (SPORT, MONEY))
    path.write_text("".join(lines), encoding="utf-8")
    return path


def test_embed_writes_chinese_words_that_lie_by_topic(cli, unlabelled, tmp_path):
    result = cli("embed", unlabelled, "-o", tmp_path / "words.vec", "--jobs", 1)
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "words.vec")
    assert "12 words in 200 dimensions" in result.stderr
    assert set(vectors.index_to_key) == {*SPORT, *MONEY}
    assert {word for word, _ in vectors.most_similar("足球", topn=5)} == set(SPORT[1:])


def test_labels_are_not_words_and_one_job_repeats_itself(tmp_path):
    (tmp_path / "texts.tsv").write_text("sport\tThe Match, the GOAL\n" * 5)
    for name in "one.bin", "two.bin":
        table = embed([str(tmp_path / "texts.tsv")], str(tmp_path / name), EmbedOptions(dimensions=8), jobs=1)
    assert table.words[0] == "the"
    assert set(table.words) == {"the", "match", "goal"}
    assert (tmp_path / "one.bin").read_bytes() == (tmp_path / "two.bin").read_bytes()


def test_too_little_text_is_refused_and_leaves_no_file(tmp_path):
    (tmp_path / "texts.txt").write_text("one short line\n")
    with pytest.raises(BayesmillError, match="too few words occur 2 times"):
        embed([str(tmp_path / "texts.txt")], str(tmp_path / "words.vec"))
    assert [path.name for path in tmp_path.iterdir()] == ["texts.txt"]


def test_for_the_embedding_method_unlabelled_is_embed_and_train_in_one(unlabelled, tmp_path):
    embed([str(unlabelled)], str(tmp_path / "words.vec"), jobs=1)
    for name, source in ("two", {"vectors": tmp_path / "words.vec"}), ("one", {"unlabelled": unlabelled}):
        classifier = Classifier(method="embedding", jobs=1, **source)
        classifier.fit(["足球，教练", "股票，利率"], ["体育", "财经"])
        classifier.save(tmp_path / name)
    assert list(classifier.predict(["冠军", "债券"])) == ["体育", "财经"]
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


def test_an_output_named_gz_is_compressed(unlabelled, tmp_path):
    table = embed([str(unlabelled)], str(tmp_path / "words.bin.gz"), EmbedOptions(dimensions=4, epochs=1))
    assert KeyedVectors.load_word2vec_format(str(tmp_path / "words.bin.gz"), binary=True).index_to_key == table.words
