"""Usage: classifier INPUT MODEL [LANGUAGE LIMIT].  Prints the seconds of each method, on lists in memory.

With LANGUAGE, they are those of scikit-learn's stand-in, whose `predict` is stopped after LIMIT seconds.
"""

import json
import pickle
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness.labelled import Labelled
from benchmarks.peers.records import chunks

PARTS = 10  # for `partial_fit`
MATRIX_ROWS = 50_000  # at most, for the other kinds of prediction: some have a column for each class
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


def fit_in_parts(classifier: Any) -> None:
    classes = sorted(set(labels))
    for part in zip(chunks(texts, size), chunks(labels, size), strict=True):
        classifier.partial_fit(*part, classes)
    classifier.classify(texts[0])


source, model, *peer = sys.argv[1:]
if peer:
    from benchmarks.peers.sklearn_nb import Classifier
else:
    from bayesmill import Classifier
    from bayesmill.progress import show_progress

    show_progress()  # so that the harness hears of any compiling

new_classifier, (texts, labels) = partial(Classifier, *peer[:1]), Labelled.read(source)
fitted, in_parts, size = new_classifier(), new_classifier(), len(texts) // PARTS + 1
rows = min(size, MATRIX_ROWS)
seconds = {
    "fit": timed(lambda: fitted.fit(texts, labels)),
    "predict": timed(lambda: fitted.predict(texts), float(peer[1]) if peer else 0),
    "predict_proba": timed(lambda: fitted.predict_proba(texts[:rows])),
    "predict_log_proba": timed(lambda: fitted.predict_log_proba(texts[:rows])),
    "predict_top": timed(lambda: fitted.predict_top(texts[:rows], 2)),
    "known_share": timed(lambda: fitted.known_share(texts[:rows])),
    "score": timed(lambda: fitted.score(texts[:rows], labels[:rows])),
    "inspect": timed(fitted.inspect),
    "partial_fit": timed(lambda: fit_in_parts(in_parts)),
    "merge": timed(lambda: in_parts.merge(fitted).classify(texts[0])),
}
for method in fitted.classify, fitted.explain:
    method("")
    seconds[method.__name__] = timed(partial(list, map(method, texts[:SINGLE_TEXTS]))) / SINGLE_TEXTS
seconds["pickle"] = timed(lambda: pickle.loads(pickle.dumps(fitted, pickle.HIGHEST_PROTOCOL)).classify(texts[0]))
seconds["save"] = timed(lambda: fitted.save(model))
seconds["load"] = timed(lambda: Classifier.load(model).classify(texts[0]))
print(json.dumps(seconds))
