"""scikit-learn's usual pipeline, CountVectorizer and MultinomialNB, trained on rjieba's words.

Usage: sklearn_pipeline INPUT MODEL
"""

import pickle
import sys
from pathlib import Path

import rjieba
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.peers.records import columns


def cut(text: str) -> list[str]:
    """Without white space and punctuation, which cost MultinomialNB ten points on sogou."""
    return [word for word in rjieba.cut(text) if word[0].isalnum()]


def train(source: str, model: str) -> None:
    pipeline = make_pipeline(CountVectorizer(tokenizer=cut, token_pattern=None), MultinomialNB())
    labels, texts = columns(source)
    Path(model).write_bytes(pickle.dumps(pipeline.fit(texts, labels)))


if __name__ == "__main__":
    train(*sys.argv[1:])
