"""Five-fold logistic regression on TF-IDF, ranked by cleanlab. It writes the rows' numbers, the most suspect first.

Usage: cleanlab_audit chinese|english INPUT OUTPUT [threading]
With threads, no worker outlives a run that is stopped.
"""

import sys
from pathlib import Path

import joblib
import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.peers.records import columns


def audit(language: str, source: str, output: str, backend: str = "loky") -> None:
    labels, texts = columns(source)
    classes = np.unique(labels, return_inverse=True)[1]
    analyzer = "char" if language == "chinese" else "word"
    vectorizer = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), sublinear_tf=True)
    features = vectorizer.fit_transform(texts)
    regression = LogisticRegression(C=10, max_iter=1000)
    with joblib.parallel_config(backend):
        probabilities = cross_val_predict(regression, features, classes, cv=5, method="predict_proba", n_jobs=-1)
    print(find_label_issues(classes, probabilities, n_jobs=1).sum())
    order = np.argsort(get_label_quality_scores(classes, probabilities))
    Path(output).write_text("".join(f"{row + 1}\n" for row in order))


if __name__ == "__main__":
    audit(*sys.argv[1:])
