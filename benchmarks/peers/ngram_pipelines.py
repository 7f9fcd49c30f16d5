"""The peers whose accuracy comes with the corpora, on words and on the characters of scripts without spaces.

Usage: ngram_pipelines bigrams|trigrams|fasttext|plt INPUT
"""

import os
import random
import re
import sys
import tempfile
import unicodedata
from functools import partial

from benchmarks.peers.sklearn_cv import columns

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
TOKEN = re.compile(rf"[^\W{UNSPACED}]+|[^\s\x00]")


def tokens(text: str) -> list[str]:
    return TOKEN.findall(unicodedata.normalize("NFKC", text).lower())


def vectors(texts: list[str], longest: int):
    from sklearn.feature_extraction.text import TfidfVectorizer

    reading = {"tokenizer": tokens, "token_pattern": None, "lowercase": False, "ngram_range": (1, longest)}
    return TfidfVectorizer(sublinear_tf=True, min_df=2, **reading).fit_transform(texts)


def svm(labels: list[str], texts: list[str], longest: int) -> None:
    from sklearn.svm import LinearSVC

    LinearSVC(C=0.5).fit(vectors(texts, longest), labels)


def label_tree(labels: list[str], texts: list[str]) -> None:
    from napkinxc.models import PLT

    numbers = {label: number for number, label in enumerate(set(labels))}
    with tempfile.TemporaryDirectory() as folder:
        PLT(folder).fit(vectors(texts, 2).astype("float32"), [[numbers[label]] for label in labels])


def fast_text(labels: list[str], texts: list[str]) -> None:
    import fasttext

    lines = [f"__label__{label} {' '.join(tokens(text))}\n" for label, text in zip(labels, texts, strict=True)]
    random.Random(0).shuffle(lines)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        settings = {"lr": 0.5, "wordNgrams": 2, "dim": 64, "epoch": 5, "loss": "hs"}
        fasttext.train_supervised(file.name, thread=os.cpu_count(), verbose=0, **settings)


if __name__ == "__main__":
    kind, source = sys.argv[1:]
    svms = {"bigrams": partial(svm, longest=2), "trigrams": partial(svm, longest=3)}
    {**svms, "fasttext": fast_text, "plt": label_tree}[kind](*columns(source))
