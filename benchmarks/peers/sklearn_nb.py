"""scikit-learn's MultinomialNB on hashed words, which are rjieba's for Chinese.

Usage: sklearn_nb VERB LANGUAGE[:BITS] ARGUMENTS, where VERB is one of the functions below.
Its table is dense, so a corpus of many classes needs fewer than the default 20 bits of hash.
"""

import pickle
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

from benchmarks.peers.records import batches, chunks, columns

ROWS_AT_ONCE = 20_000  # scores are dense
COMPACT_BYTES = 4_900_000
SUGGESTIONS = 100


class Classifier:
    """With the methods of ours."""

    def __init__(self, language: str) -> None:
        self.language, self.words, self.bayes = language, vectorizer(language), MultinomialNB()

    def __reduce__(self) -> tuple[object, ...]:
        """Without the vectorizer, since rjieba cannot be pickled."""
        return type(self), (self.language,), {"bayes": self.bayes}

    def fit(self, texts: list[str], labels: list[str]) -> None:
        self.learn(self.vectors(chunks(texts, ROWS_AT_ONCE)), labels)

    def partial_fit(self, texts: list[str], labels: list[str], classes: list[str]) -> None:
        self.learn(self.words.transform(texts), labels, classes)

    def learn(self, vectors: scipy.sparse.csr_matrix, labels: Sequence[str], classes: list[str] | None = None) -> None:
        """Each class's mean, weighed by its size: MultinomialNB would make a dense matrix of documents by classes."""
        code_of = {label: code for code, label in enumerate(sorted(set(labels)))}
        codes = np.array([code_of[label] for label in labels])
        sizes = np.bincount(codes)
        means = scipy.sparse.csr_matrix((1 / sizes[codes], (codes, np.arange(len(codes))))) @ vectors
        known = getattr(self.bayes, "classes_", classes or list(code_of))
        self.bayes.partial_fit(means, list(code_of), known, sizes)

    @property
    def predictor(self) -> MultinomialNB:
        """With its table stored by columns, or else each prediction would begin by copying it."""
        self.bayes.feature_log_prob_ = np.asfortranarray(self.bayes.feature_log_prob_)
        return self.bayes

    def vectors(self, parts: Iterable[list[str]]) -> scipy.sparse.csr_matrix:
        return scipy.sparse.vstack([self.words.transform(texts) for texts in parts])

    def predict(self, texts: list[str]) -> np.ndarray:
        return np.concatenate(
            [self.predictor.predict(self.words.transform(part)) for part in chunks(texts, ROWS_AT_ONCE)]
        )

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return self.predictor.predict_proba(self.words.transform(texts))

    def predict_log_proba(self, texts: list[str]) -> np.ndarray:
        return self.predictor.predict_log_proba(self.words.transform(texts))

    def predict_top(self, texts: list[str], k: int) -> np.ndarray:
        return np.argpartition(-self.predict_proba(texts), k - 1, axis=1)[:, :k]

    def known_share(self, texts: list[str]) -> np.ndarray:
        vectors = self.words.transform(texts)
        return vectors @ self.bayes.feature_count_.any(axis=0) / np.maximum(vectors.sum(axis=1).A1, 1)

    def score(self, texts: list[str], labels: list[str]) -> float:
        return np.mean(self.predict(texts) == labels)

    def explain(self, text: str) -> np.ndarray:
        vector = self.words.transform([text])
        rival, best = self.bayes.predict_joint_log_proba(vector)[0].argsort()[-2:]
        weights = self.bayes.feature_log_prob_[:, vector.indices]
        return np.sort(vector.data * (weights[best] - weights[rival]))

    def inspect(self) -> np.ndarray:
        weights = self.bayes.feature_log_prob_
        return np.argpartition(weights.mean(axis=0) - weights, 10, axis=1)[:, :10]

    def merge(self, other: "Classifier") -> "Classifier":
        """In place."""
        self.bayes.feature_count_ += other.bayes.feature_count_
        self.bayes.class_count_ += other.bayes.class_count_
        self.bayes._update_feature_log_prob(self.bayes.alpha)
        self.bayes._update_class_log_prior()
        return self

    def classify(self, text: str) -> float:
        return self.predict_proba([text]).max()

    def save(self, path: str, updatable: bool = False) -> None:
        if not updatable:
            del self.bayes.feature_count_  # half of the file, and not needed to predict
        with Path(path).open("wb") as file:
            pickle.dump((self.language, self.bayes), file, pickle.HIGHEST_PROTOCOL)

    @classmethod
    def load(cls, path: str) -> "Classifier":
        with Path(path).open("rb") as file:
            language, bayes = pickle.load(file)
        classifier = cls(language)
        classifier.bayes = bayes
        return classifier


def vectorizer(language: str) -> HashingVectorizer:
    language, _, bits = language.partition(":")
    counting = {"alternate_sign": False, "norm": None, "n_features": 1 << int(bits or 20)}
    if language == "english":
        return HashingVectorizer(token_pattern=r"\w+", **counting)
    import rjieba

    return HashingVectorizer(tokenizer=rjieba.cut, token_pattern=None, **counting)


def train(language: str, source: str, model: str, updatable: str = "") -> None:
    classifier = Classifier(language)
    classifier.learn(*_vectors(classifier, source))
    classifier.save(model, bool(updatable))


def predict(language: str, model: str, source: str, output: str) -> None:
    classifier = Classifier.load(model)
    with Path(output).open("w", encoding="utf-8") as file:
        for batch in batches(source):
            for ids, texts in zip(*(chunks(column, ROWS_AT_ONCE) for column in batch), strict=True):
                probabilities = classifier.predict_proba(texts)
                labels = classifier.bayes.classes_[probabilities.argmax(axis=1)]
                rows = zip(ids, labels.tolist(), probabilities.max(axis=1).tolist(), strict=True)
                file.writelines(f"{name}\t{label}\t{p:.4f}\n" for name, label, p in rows)


def evaluate(language: str, model: str, source: str) -> None:
    from sklearn.metrics import classification_report

    classifier, truth, predicted = Classifier.load(model), [], []
    for labels, texts in batches(source):
        truth += labels
        predicted.append(classifier.predict(texts))
    print(classification_report(truth, np.concatenate(predicted), zero_division=0))


def cv(language: str, source: str) -> None:
    """Hashing needs no fit, so the texts are vectorised once for all folds."""
    from sklearn.model_selection import StratifiedKFold

    vectors, labels = _vectors(Classifier(language), source)
    codes, right = np.unique(labels, return_inverse=True)[1], 0
    for fitting, testing in StratifiedKFold(5).split(vectors, codes):
        classifier = Classifier(language)
        classifier.learn(vectors[fitting], codes[fitting].tolist())
        for rows in chunks(testing, ROWS_AT_ONCE):
            right += (classifier.predictor.predict(vectors[rows]) == codes[rows]).sum()
    print(right / len(codes))


def update(language: str, model: str, source: str, output: str) -> None:
    classifier = Classifier.load(model)
    classifier.learn(*_vectors(classifier, source))
    classifier.save(output, updatable=True)


def merge(language: str, model: str, other: str, output: str) -> None:
    Classifier.load(model).merge(Classifier.load(other)).save(output, updatable=True)


def compare(language: str, old: str, new: str, source: str) -> None:
    """Each text is vectorised once for both models."""
    from scipy.stats import binomtest

    classifiers = Classifier.load(old), Classifier.load(new)
    vectors, labels = _vectors(classifiers[0], source)
    before, after = (
        np.concatenate([each.predictor.predict(vectors[rows]) for rows in chunks(range(len(labels)), ROWS_AT_ONCE)])
        == labels
        for each in classifiers
    )
    print(before.mean(), after.mean(), binomtest(int(np.sum(after > before)), max(1, int(np.sum(after != before)))))


def suggest(language: str, model: str, source: str, output: str) -> None:
    """The texts with the least margin between their two likeliest labels."""
    classifier, texts = Classifier.load(model), columns(source)[1]
    best = (np.partition(classifier.predict_proba(part), -2)[:, -2:] for part in chunks(texts, ROWS_AT_ONCE))
    margins = np.concatenate([np.diff(pair)[:, 0] for pair in best])
    Path(output).write_text("".join(f"{texts[row]}\n" for row in margins.argsort()[:SUGGESTIONS]), "utf-8")


def explain(language: str, model: str, text: str) -> None:
    print(Classifier.load(model).explain(text))


def inspect(language: str, model: str) -> None:
    print(Classifier.load(model).inspect())


def compact(language: str, model: str, output: str) -> None:
    weights = Classifier.load(model).bayes.feature_log_prob_
    kept = np.argsort(-weights.var(axis=0))[: COMPACT_BYTES // (4 * len(weights) + 4)]
    with Path(output).open("wb") as file:
        np.savez(file, kept.astype(np.int32), weights[:, kept].astype(np.float32))


def _vectors(classifier: Classifier, source: str) -> tuple[scipy.sparse.csr_matrix, list[str]]:
    labels = []
    return classifier.vectors(labels.extend(first) or texts for first, texts in batches(source)), labels


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
