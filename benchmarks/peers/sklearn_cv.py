"""Five-fold `cross_val_score` of a pipeline of CountVectorizer and MultinomialNB, on rjieba's words.

`plain` is the usual way, with rjieba as the pipeline's tokenizer. `tuned` segments each text once and uses all cores.

Usage: sklearn_cv plain|tuned INPUT
"""

import sys

import rjieba
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.peers.records import columns


def cut(text: str) -> list[str]:
    return rjieba.cut(text)  # in a function of ours, which `clone` can copy


def plain(labels: list[str], texts: list[str]) -> float:
    pipeline = make_pipeline(CountVectorizer(tokenizer=cut, token_pattern=None), MultinomialNB())
    return cross_val_score(pipeline, texts, labels, cv=5).mean()


def tuned(labels: list[str], texts: list[str]) -> float:
    pipeline = make_pipeline(CountVectorizer(analyzer=str.split), MultinomialNB())
    return cross_val_score(pipeline, [" ".join(cut(text)) for text in texts], labels, cv=5, n_jobs=-1).mean()


if __name__ == "__main__":
    print({"plain": plain, "tuned": tuned}[sys.argv[1]](*columns(sys.argv[2])))
