import numpy as np

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.features import Vocabulary, Weighting, are_phrases, batch_runs, projected
from bayesmill.text import Analyzer
from bayesmill.text.buffers import recycled


def runs_of(texts, analyzer):
    return batch_runs(Batch(Strings.of(texts)), analyzer, Weighting())


def test_a_run_keeps_its_contents_while_later_ones_are_made():
    texts = [f"{word} " * 150_000 for word in ("one", "two", "six")]
    runs = list(runs_of(texts, Analyzer()))
    keys = [run.bags.keys[:1] for run in runs_of(texts, Analyzer())]  # views that outlive their runs
    assert [run.tokens.texts().tolist() for run in runs] == [[text.strip()] for text in texts]
    assert np.concatenate(keys).tolist() == Analyzer().keys_of(Strings.of(["one", "two", "six"])).tolist()


def test_memory_is_used_again_only_when_no_view_is_left():
    view = recycled(12_345, np.int16)[5:]
    address = view.ctypes.data - 10
    assert recycled(12_345, np.int16).ctypes.data != address
    del view
    assert recycled(12_345, np.int16).ctypes.data == address


def test_reading_a_run_does_not_change_it():
    (run,) = runs_of(["足球比赛"], Analyzer(extra_words=True))
    before = run.tokens.text.copy()
    assert 0xFF in run.tokens.texts().views()[0]
    assert np.array_equal(run.tokens.text, before)


def test_a_known_feature_leads_back_to_its_text():
    analyzer = Analyzer(ngrams=2)
    (run,) = runs_of(["the Black cat", "a cat"], analyzer)
    known = projected(run, Vocabulary.of(np.sort(analyzer.keys_of(Strings.of(["cat", "black cat", "dog"])))))
    names = run.names(known.entries[: known.starts[-1]])
    assert names.tolist() == ["cat", "black cat", "cat"]
    assert are_phrases(names).tolist() == [False, True, False]
