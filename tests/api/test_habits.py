"""What users of scikit-learn, pandas and MLflow expect of a Classifier."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from bayesmill import BayesmillError, Classifier
from bayesmill.api import evaluation
from bayesmill.api.training import train
from bayesmill.corpus import ReadOptions
from bayesmill.demo import TEST, TRAIN
from bayesmill.model.file import model_pieces
from bayesmill.training_options import TrainOptions

NEWS = pd.read_csv(TRAIN, sep="\t", names=["topic", "text"])
COLUMNS = pd.DataFrame({"title": NEWS.text.str[:6].mask(NEWS.index % 9 == 0), "body": NEWS.text.str[6:]})
JOINED = (COLUMNS.title.fillna("") + " " + COLUMNS.body).tolist()
TABLES = {
    "pandas": lambda frame: frame,
    "pandas objects": lambda frame: frame.astype(object).set_index(frame.index[::-1]),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "numpy": pd.DataFrame.to_numpy,
    "pandas without names": lambda frame: pd.DataFrame(frame.to_numpy()),
}


def plain(**options):
    return Classifier(method="multinomial", **options)


def content(classifier):
    return b"".join(model_pieces(classifier.model_))


@pytest.fixture(scope="module")
def expected():
    return plain().fit(JOINED, NEWS.topic).predict_proba(JOINED)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_several_columns_are_their_joined_texts(expected, table):
    classifier = plain().fit(X=table(COLUMNS), y=NEWS.topic)
    for texts in table(COLUMNS), COLUMNS, COLUMNS.to_numpy(), JOINED:
        assert np.array_equal(classifier.predict_proba(X=texts), expected)
    assert classifier.score(X=table(COLUMNS), y=NEWS.topic) > 0.9
    assert classifier.predict(table(COLUMNS[:0])).shape == (0,)


def test_columns_are_found_by_name_and_never_guessed(expected):
    classifier, wide = plain().fit(COLUMNS, NEWS.topic), pd.concat([NEWS, COLUMNS[["body", "title"]]], axis=1)
    assert np.array_equal(classifier.predict_proba(wide), expected)
    in_parts = plain().partial_fit(COLUMNS[:9], NEWS.topic[:9]).partial_fit(wide[9:], NEWS.topic[9:])
    assert content(in_parts) == content(classifier)
    for lacking in NEWS, COLUMNS[["body"]], wide.to_numpy():
        with pytest.raises(BayesmillError, match="learnt from 'title', 'body'"):
            classifier.predict(lacking)
    single = plain().fit(NEWS.text, NEWS.topic)
    assert np.array_equal(single.predict(wide), single.predict(NEWS.text))
    with pytest.raises(BayesmillError, match="learnt from one column"):
        single.predict(COLUMNS)
    with pytest.raises(BayesmillError, match="'topic' holds the labels"):
        plain().fit(NEWS, NEWS.topic)
    with pytest.raises(BayesmillError, match="the texts themselves"):
        make_pipeline(CountVectorizer(), plain()).fit(JOINED, NEWS.topic)


def test_a_frame_and_its_file_give_one_model(tmp_path):
    frame = COLUMNS.assign(stars=NEWS.index % 5)
    frame.assign(topic=NEWS.topic).to_csv(path := tmp_path / "news.csv", index=False)
    reading = ReadOptions(text_column=tuple(frame), label_column="topic")
    train([str(path)], str(tmp_path / "model"), TrainOptions(method="multinomial"), reading)
    classifier = plain().fit(frame, NEWS.topic)
    assert np.array_equal(Classifier.load(tmp_path / "model").predict_proba(frame), classifier.predict_proba(frame))
    found = evaluation.evaluate(classifier, [path], reading=ReadOptions(label_column="topic"))
    assert found.accuracy == classifier.score(frame, NEWS.topic)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("classes", [["a", "b", "c"], [2, 10, 33], [1.0, 2.0, 10.0]], ids=str)
def test_partial_fit_has_all_its_classes_at_once_as_in_scikit_learn(tmp_path, classes):
    texts, labels = ["red red blue", "blue green", "green red"], [classes[2], classes[0], classes[1]]
    vectorizer = CountVectorizer().fit(texts)
    ours = plain().partial_fit(texts[:2], labels[:2], classes=np.array(classes[::-1]))
    theirs = MultinomialNB().partial_fit(vectorizer.transform(texts[:2]), labels[:2], classes=classes)
    ours.save(tmp_path / "model")
    for classifier in ours, Classifier.load(tmp_path / "model"):
        assert classifier.classes_.tolist() == theirs.classes_.tolist()
        assert classifier.predict_proba(texts) == pytest.approx(theirs.predict_proba(vectorizer.transform(texts)), 1e-5)
    assert content(ours.partial_fit(texts[2:], labels[2:])) == content(plain().fit(texts, labels))


def test_a_label_outside_the_classes_is_refused_until_they_grow():
    classifier = Classifier().partial_fit(["one"], ["a"], classes={"a", "b"})
    assert classifier.predict_proba(["one"]).tolist() == [[1, 0]]
    with pytest.raises(BayesmillError, match="'c' is not among the classes"):
        classifier.partial_fit(["three"], ["c"])
    with pytest.raises(BayesmillError, match="lacks 'b'"):
        classifier.partial_fit(["three"], ["c"], classes=["a", "c"])
    assert classifier.partial_fit(["three"], ["c"], classes=["a", "b", "c"]).model_.documents == 2
    tags = plain().partial_fit(["one", "two"], [["a", "c"], []], classes=["a", "b", "c"])
    assert (tags.predict_proba(["one"])[0] > 0).tolist() == [True, False, True]


def test_the_error_before_fitting_is_scikit_learns_too_even_from_another_process():
    with pytest.raises(NotFittedError) as caught:
        Classifier().predict(["a"])
    assert isinstance(caught.value, BayesmillError)
    assert type(pickle.loads(pickle.dumps(caught.value))) is caught.type


def test_scikit_learn_is_never_imported_unasked():
    program = (
        "import copy, sys; from bayesmill import Classifier; c = Classifier(method='multinomial')\n"
        "assert not hasattr(c, 'classes_')\n"
        "copy.deepcopy(c.partial_fit(['a'], ['x'], classes=['x', 'y'])).predict(['a']), repr(c)\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_metadata_is_routed():
    weights, columns = 1 + NEWS.index.to_numpy() % 3, ColumnTransformer([("own", "passthrough", ["title", "body"])])
    weighted = plain().fit(COLUMNS, NEWS.topic, weights)
    with config_context(enable_metadata_routing=True):
        unasked = make_pipeline(columns, plain())
        assert unasked.fit(COLUMNS, NEWS.topic).score(COLUMNS, NEWS.topic) > 0.9
        with pytest.raises(UnsetMetadataPassedError):
            unasked.fit(COLUMNS, NEWS.topic, sample_weight=weights)
        asking = plain().set_fit_request(sample_weight="weights").set_score_request(sample_weight=False)
        pipeline = clone(make_pipeline(columns, asking.set_predict_request(min_probability=True)))
        pipeline = pickle.loads(pickle.dumps(pipeline)).fit(COLUMNS, NEWS.topic, weights=weights)
        assert np.array_equal(pipeline.predict_proba(COLUMNS), weighted.predict_proba(COLUMNS))
        assert pipeline.predict(COLUMNS.assign(title="", body="")[:1], min_probability=0.5).tolist() == [None]
        assert cross_validate(asking, COLUMNS, NEWS.topic, params={"weights": weights})["test_score"].min() > 0.5
        with pytest.raises(TypeError, match="no metadata 'groups'"):
            asking.set_fit_request(groups=True)


def run_with_mlflow(program, folder, **settings):
    """In a process of its own, since MLflow keeps global state."""
    settings |= {
        "MLFLOW_TRACKING_URI": (folder / "store").as_uri(),
        "MLFLOW_ALLOW_FILE_STORE": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    subprocess.run([sys.executable, "-c", program], check=True, cwd=folder, env=os.environ | settings)


def test_the_reference_goes_through_mlflow_with_pickles_refused(tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference.md").read_text("utf-8")
    program = "".join(block.partition("```")[0] for block in page.split("```python\n")[1:])
    program += "assert (loaded.predict_proba(news) == classifier.predict_proba(news)).all()"
    run_with_mlflow(program, tmp_path, MLFLOW_ALLOW_PICKLE_DESERIALIZATION="false")
    (stored,) = (tmp_path / "store").rglob("data/*")
    assert stored.read_bytes() == (tmp_path / "news.model").read_bytes()
    assert not list(tmp_path.rglob("*.pkl"))


def test_mlflow_saves_a_pipeline_with_skops_and_it_goes_on_learning(tmp_path):
    program = """
import mlflow, sklearn.pipeline
from bayesmill import Classifier
pipeline = sklearn.pipeline.make_pipeline(Classifier(method="multinomial", updatable=True)).fit(["a b"], ["x"])
trusted = ["bayesmill.api.classifier.Classifier"]
logged = mlflow.sklearn.log_model(pipeline, name="own", skops_trusted_types=trusted, pip_requirements=[])
mlflow.sklearn.load_model(logged.model_uri)[-1].partial_fit(["c"], ["y"]).save("both.model")
"""
    run_with_mlflow(program, tmp_path)
    assert (tmp_path / "both.model").read_bytes() == content(plain(updatable=True).fit(["a b", "c"], ["x", "y"]))
    assert [path.name for path in (tmp_path / "store").rglob("model.*")] == ["model.skops"]


def test_unlabelled_texts_teach_what_their_file_does():
    few, texts = NEWS.groupby("topic").head(4), pd.read_csv(TEST, sep="\t", names=["topic", "text"]).text
    from_file = Classifier(unlabelled=[str(TEST)]).fit(few.text, few.topic)
    assert content(from_file) != content(Classifier().fit(few.text, few.topic))
    for given in texts.tolist(), texts:
        classifier = clone(Classifier(unlabelled=given))
        assert content(classifier.fit(few.text, few.topic)) == content(from_file)
        assert len(repr(classifier)) < 300
    with pytest.raises(BayesmillError, match="no such file"):
        Classifier(unlabelled=[str(TEST), "mistyped.txt"]).fit(few.text, few.topic)
