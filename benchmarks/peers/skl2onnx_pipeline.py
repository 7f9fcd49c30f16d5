"""scikit-learn's TF-IDF and MultinomialNB, exported with skl2onnx. ONNX has no jieba, so a Han character is a word."""

from skl2onnx import to_onnx
from skl2onnx.common.data_types import StringTensorType
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

TOKEN = "[a-zA-Z0-9_]+|[一-鿿]"


def export(texts: list[str], labels: list[str], ngrams: int) -> bytes:
    vectorizer, classifier = TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, ngrams)), MultinomialNB()
    pipeline = make_pipeline(vectorizer, classifier).fit(texts, labels)
    options = {id(vectorizer): {"tokenexp": TOKEN, "locale": "C.UTF-8"}, id(classifier): {"zipmap": False}}
    return to_onnx(pipeline, initial_types=[("text", StringTensorType([None, 1]))], options=options).SerializeToString()
