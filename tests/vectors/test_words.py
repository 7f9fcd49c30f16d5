import numpy as np

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.features import Weighting, batch_runs
from bayesmill.text import Analyzer
from bayesmill.vectors.files import VectorTable
from bayesmill.vectors.words import WordVectors


def only_block(words, analyzer, matrix=None):
    matrix = np.ones((len(words), 2)) if matrix is None else matrix
    (block,) = WordVectors("test", lambda: [VectorTable(words, np.array(matrix, np.float32))], analyzer).blocks()
    return block


def test_words_are_folded_as_texts_are_and_the_first_spelling_counts():
    words = ["</s>", "Paris", "paris", "New_York", "ＣＡＦÉ", "the", "void"]
    analyzer = Analyzer(stop_words=("the",))
    block = only_block(words, analyzer, [[1, 1], [3, 4], [1, 0], [1, 1], [0, 2], [1, 1], [0, 0]])
    assert [analyzer.display(name) for name in block.names] == ["paris", "café"]
    assert block.keys.tolist() == analyzer.keys_of(Strings.of(["PARIS", "café"])).tolist()
    assert block.ranks.tolist() == [1, 4]
    np.testing.assert_allclose(block.matrix, [[0.6, 0.8], [0, 1]], rtol=1e-6)


def test_whitespace_takes_words_as_they_are():
    assert only_block(["Paris", "paris", "a_b"], Analyzer("whitespace")).names == ["Paris", "paris", "a_b"]


def test_beside_characters_chinese_words_get_the_keys_of_the_extra_words():
    analyzer = Analyzer(ngrams=2, extra_words=True)
    block = only_block(["的", "足球", "，", "NBA"], analyzer)
    run = next(batch_runs(Batch(Strings.of(["足球和NBA"])), analyzer, Weighting()))
    assert block.names == ["足球", "nba"]
    assert set(block.keys.tolist()) < set(run.bags.keys[: run.bags.starts[1]].tolist())
