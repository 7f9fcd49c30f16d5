"""Five-fold logistic regression on TF-IDF, ranked by cleanlab. It writes the rows' numbers, the most suspect first.

Usage: cleanlab_audit chinese|english INPUT OUTPUT
"""

import sys
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.peers.records import batches


def audit(language: str, source: str, output: str) -> None:
    parts = list(batches(source))
    classes = np.unique([label for labels, _ in parts for label in labels], return_inverse=True)[1]
    analyzer = "char" if language == "chinese" else "word"
    vectorizer = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), sublinear_tf=True)
    features = vectorizer.fit_transform([text for _, texts in parts for text in texts])
    regression = LogisticRegression(C=10, max_iter=1000)
    probabilities = cross_val_predict(regression, features, classes, cv=5, method="predict_proba", n_jobs=-1)
    print(find_label_issues(classes, probabilities, n_jobs=1).sum())
    order = np.argsort(get_label_quality_scores(classes, probabilities))
    Path(output).write_text("".join(f"{row + 1}\n" for row in order))


if __name__ == "__main__":
    audit(*sys.argv[1:])
