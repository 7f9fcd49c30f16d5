"""scikit-learn's TF-IDF and MultinomialNB, exported with skl2onnx. ONNX has no jieba, so a Han character is a word.

Usage: skl2onnx_pipeline train INPUT MODEL | skl2onnx_pipeline export MODEL OUTPUT
"""

import pickle
import sys
from pathlib import Path

from skl2onnx import to_onnx
from skl2onnx.common.data_types import StringTensorType
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.peers.records import columns

TOKEN = "[a-zA-Z0-9_]+|[一-鿿]"


def fit(texts: list[str], labels: list[str], ngrams: int) -> Pipeline:
    vectorizer = TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, ngrams))
    return make_pipeline(vectorizer, MultinomialNB()).fit(texts, labels)


def graph(pipeline: Pipeline) -> bytes:
    options = {id(pipeline[0]): {"tokenexp": TOKEN, "locale": "C.UTF-8"}, id(pipeline[1]): {"zipmap": False}}
    return to_onnx(pipeline, initial_types=[("text", StringTensorType([None, 1]))], options=options).SerializeToString()


def train(source: str, model: str) -> None:
    labels, texts = columns(source)
    Path(model).write_bytes(pickle.dumps(fit(texts, labels, 2)))


def export(model: str, output: str) -> None:
    Path(output).write_bytes(graph(pickle.loads(Path(model).read_bytes())))


if __name__ == "__main__":
    {"train": train, "export": export}[sys.argv[1]](*sys.argv[2:])
