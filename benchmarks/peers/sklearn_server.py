"""bayesmill's own server around a scikit-learn pipeline: rjieba, CountVectorizer and MultinomialNB.

Usage: sklearn_server INPUT
"""

import signal
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import rjieba
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from bayesmill.server.app import create_app
from bayesmill.server.metrics import Metrics
from bayesmill.server.options import ServeOptions
from bayesmill.server.running import listen, run_workers
from bayesmill.server.snapshots import Snapshot
from benchmarks.peers.records import columns


class Pipeline:
    is_multi_label = False

    def __init__(self, source: str) -> None:
        labels, texts = columns(source)
        words = CountVectorizer(tokenizer=rjieba.cut, token_pattern=None)
        self._pipeline = make_pipeline(words, MultinomialNB()).fit(texts, labels)
        self.labels = self._pipeline.classes_.tolist()
        # Otherwise every call copies the whole table into the order that SciPy multiplies in.
        self._pipeline[-1].feature_log_prob_ = self._pipeline[-1].feature_log_prob_.copy(order="F")

    def threshold(self, _: None) -> float:
        return 0.0

    def best(self, text: str) -> tuple[int, float, float]:
        probabilities = self._pipeline.predict_proba([text])[0]
        best = int(probabilities.argmax())
        return best, float(probabilities[best]), 1.0  # it is spared working out the known share


if __name__ == "__main__":
    served = SimpleNamespace(snapshot=Snapshot(Pipeline(sys.argv[1]), 1, 0), is_stale=lambda: False)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the folder is removed
    with tempfile.TemporaryDirectory() as folder, listen("127.0.0.1", 0) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        run_workers(lambda: create_app(served, Metrics(Path(folder))), listener, ServeOptions())
