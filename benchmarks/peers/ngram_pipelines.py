"""The peers whose accuracy comes with the corpora, on words and on the characters of scripts without spaces.

Usage: ngram_pipelines bigrams|trigrams|fasttext INPUT
"""

import os
import random
import re
import sys
import tempfile
import unicodedata

from benchmarks.peers.sklearn_cv import columns

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
TOKEN = re.compile(rf"[^\W{UNSPACED}]+|[^\s\x00]")


def tokens(text: str) -> list[str]:
    return TOKEN.findall(unicodedata.normalize("NFKC", text).lower())


def svm(labels: list[str], texts: list[str], longest: int) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    reading = {"tokenizer": tokens, "token_pattern": None, "lowercase": False, "ngram_range": (1, longest)}
    LinearSVC(C=0.5).fit(TfidfVectorizer(sublinear_tf=True, min_df=2, **reading).fit_transform(texts), labels)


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
    fast_text(*columns(source)) if kind == "fasttext" else svm(*columns(source), {"bigrams": 2, "trigrams": 3}[kind])
