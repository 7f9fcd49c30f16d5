"""Usage: classifier INPUT MODEL all|main [LANGUAGE LIMIT].  Prints the seconds of each method, on lists in memory.

With LANGUAGE, they are those of scikit-learn's stand-in, whose `predict` is stopped after LIMIT seconds.
"""

import json
import signal
import sys
import time
from collections.abc import Callable
from functools import partial

from benchmarks.harness.labelled import Labelled
from benchmarks.peers.records import chunks

PARTS = 10  # for `partial_fit`
MATRIX_ROWS = 50_000  # for `predict_proba`, whose answer has a column for each class
SINGLE_TEXTS = 50


def timed(work: Callable[[], object], limit: float = 0) -> float | None:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, limit)
    started = time.perf_counter()
    try:
        work()
    except KeyboardInterrupt:
        return None
    signal.setitimer(signal.ITIMER_REAL, 0)
    return time.perf_counter() - started


def fit_in_parts() -> None:
    classifier, classes, size = new_classifier(), sorted(set(labels)), len(texts) // PARTS + 1
    for part in zip(chunks(texts, size), chunks(labels, size), strict=True):
        classifier.partial_fit(*part, classes)
    classifier.classify(texts[0])


source, model, which, *peer = sys.argv[1:]
if peer:
    from benchmarks.peers.sklearn_nb import Classifier
else:
    from bayesmill import Classifier

new_classifier, (texts, labels) = partial(Classifier, *peer[:1]), Labelled.read(source)
fitted = new_classifier()
seconds = {
    "fit": timed(lambda: fitted.fit(texts, labels)),
    "predict": timed(lambda: fitted.predict(texts), float(peer[1]) if peer else 0),
}
if which == "all":
    seconds["predict_proba"] = timed(lambda: fitted.predict_proba(texts[:MATRIX_ROWS]))
    seconds["partial_fit"] = timed(fit_in_parts)
fitted.classify("")
seconds["classify"] = timed(lambda: list(map(fitted.classify, texts[:SINGLE_TEXTS]))) / SINGLE_TEXTS
seconds["save"] = timed(lambda: fitted.save(model))
seconds["load"] = timed(lambda: Classifier.load(model).classify(texts[0]))
print(json.dumps(seconds))
