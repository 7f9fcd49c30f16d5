"""Peers on tokens and pairs of tokens. Prints, by peer, the seconds to import and train, and the test accuracy.

Usage: ngram_pipelines sklearn|fasttext|plt TRAIN TEST, with files of harness/tokenised.py. No model is saved.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence

from benchmarks.peers.records import columns

Part = tuple[list[str], list[str]]
Result = tuple[str, float, Sequence[object]]  # a peer's name, its seconds, and its labels for the test texts

READING = {"tokenizer": str.split, "token_pattern": None, "lowercase": False, "ngram_range": (1, 2), "min_df": 2}
MANY_TEXTS, MANY_CLASSES = 100_000, 1000  # from where fastText makes five epochs, and uses a tree of labels


def sklearn(train: Part, texts: list[str]) -> Iterator[Result]:
    """The features are counted once, and that time is charged to both."""
    started = time.perf_counter()
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    vectorizer = CountVectorizer(**READING)
    counts, counting = vectorizer.fit_transform(train[1]), time.perf_counter() - started
    unseen, svm = vectorizer.transform(texts), make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(C=0.5))
    for name, classifier in ("MultinomialNB", MultinomialNB()), ("LinearSVC", svm):
        started = time.perf_counter()
        classifier.fit(counts, train[0])
        yield name, counting + time.perf_counter() - started, classifier.predict(unseen)


def fasttext(train: Part, texts: list[str]) -> Iterator[Result]:
    settings = {"lr": 0.5, "wordNgrams": 2, "dim": 64, "epoch": 5 if len(train[0]) > MANY_TEXTS else 25}
    settings["loss"] = "hs" if len(set(train[0])) > MANY_CLASSES else "softmax"
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(map("__label__{} {}\n".format, *train))
        file.flush()
        started = time.perf_counter()
        from fasttext import train_supervised

        model = train_supervised(file.name, thread=os.cpu_count(), verbose=0, **settings)
        seconds = time.perf_counter() - started
    yield "fastText", seconds, [best[0].removeprefix("__label__") for best in model.predict(texts)[0]]


def plt(train: Part, texts: list[str]) -> Iterator[Result]:
    """napkinXC's probabilistic label tree."""
    started = time.perf_counter()
    from napkinxc.models import PLT
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, **READING)
    with tempfile.TemporaryDirectory() as folder:
        model = PLT(folder)
        model.fit(vectorizer.fit_transform(train[1]).astype("float32"), [[int(label)] for label in train[0]])
        seconds = time.perf_counter() - started
        yield "napkinXC", seconds, [best[0] for best in model.predict(vectorizer.transform(texts).astype("float32"), 1)]


def read(path: str) -> Part:
    fields = [line.partition(" | ") for line in columns(path)[0]]
    return [label for label, _, _ in fields], [text for _, _, text in fields]


if __name__ == "__main__":
    kind, training, testing = sys.argv[1:]
    labels, texts = read(testing)
    results = {
        name: (seconds, 100 * sum(str(a) == b for a, b in zip(given, labels, strict=True)) / len(labels))
        for name, seconds, given in {"sklearn": sklearn, "fasttext": fasttext, "plt": plt}[kind](read(training), texts)
    }
    print(json.dumps(results))
