"""Training on JSON lines with `labels` and `text`, with the settings of wider.tsv, on all cores.

Usage: one_vs_rest linear_svc|fasttext_ova INPUT MODEL
"""

import json
import os
import pickle
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MANY_DOCUMENTS = 100_000  # from which on fastText takes fewer epochs


def records(source: str) -> Iterator[tuple[list[str], str]]:
    with Path(source).open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            yield record["labels"], record["text"]


def linear_svc(source: str, model: str) -> None:
    import joblib
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    lists, texts = zip(*records(source), strict=True)
    binarizer = MultiLabelBinarizer(sparse_output=True)
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), OneVsRestClassifier(LinearSVC(), n_jobs=-1))
    with joblib.parallel_config("threading"):  # LIBLINEAR releases the GIL, and no worker outlives a stopped run
        pipeline.fit(texts, binarizer.fit_transform(lists))
    Path(model).write_bytes(pickle.dumps((pipeline, binarizer), pickle.HIGHEST_PROTOCOL))


def fasttext_ova(source: str, model: str) -> None:
    import fasttext

    word, documents = re.compile(r"\w+|\S"), 0
    with Path(f"{model}.txt").open("w", encoding="utf-8") as file:
        for labels, text in records(source):
            print(*(f"__label__{label}" for label in labels), " ".join(word.findall(text.lower())), file=file)
            documents += 1
    settings = {"lr": 0.5, "wordNgrams": 2, "dim": 64, "epoch": 5 if documents > MANY_DOCUMENTS else 25}
    fasttext.train_supervised(file.name, loss="ova", thread=os.cpu_count(), verbose=0, **settings).save_model(model)


if __name__ == "__main__":
    {"linear_svc": linear_svc, "fasttext_ova": fasttext_ova}[sys.argv[1]](*sys.argv[2:])
