import os
import sys

import pandas as pd
import pytest

from bayesmill import Classifier
from bayesmill.counts import examples
from bayesmill.errors import BayesmillError


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    session = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
    yield session
    session.stop()


def saved(classifier, path):
    classifier.save(path)
    return path.read_bytes()


def test_fit_and_transform_agree_with_lists(spark, corpus, tmp_path):
    texts, labels = corpus("waimai", "train")
    frame = spark.createDataFrame(pd.DataFrame({"text": texts, "label": labels})).repartition(3)
    on_spark, on_lists = Classifier().fit(frame), Classifier().fit(texts, labels)
    assert saved(on_spark, tmp_path / "spark") == saved(on_lists, tmp_path / "lists")

    tests = [*corpus("waimai", "test")[0], None]
    rows = on_spark.transform(spark.createDataFrame(list(enumerate(tests)), "id long, text string")).collect()
    assert [row.id for row in rows] == list(range(len(tests)))
    assert [row.prediction for row in rows] == list(on_lists.predict(tests))
    assert [row.probability for row in rows] == pytest.approx(on_lists.predict_proba(tests).max(axis=1))


@pytest.mark.parametrize("even", [True, False])
def test_partitions_share_the_budget_of_examples(spark, corpus, tmp_path, monkeypatch, even):
    monkeypatch.setattr(examples, "BUDGET", 200_000)
    notes = []
    monkeypatch.setattr("bayesmill.engines.cluster.counting.note", notes.append)
    texts, labels = corpus("waimai", "train")
    frame = spark.createDataFrame(pd.DataFrame({"text": texts, "label": labels}))
    on_spark = Classifier(updatable=True).fit(frame.repartition(6) if even else frame.repartition(6, "label"))
    on_lists = Classifier(updatable=True).fit(texts, labels)
    assert saved(on_spark, tmp_path / "spark") == saved(on_lists, tmp_path / "lists")
    assert sum("counted once more" in line for line in notes) == (not even)


def test_columns_are_named_and_labels_keep_their_type(spark, tmp_path):
    rows = [("央行降息", 10, 2.0), ("国足夺冠", 9, 1.0), ("left out", 9, 0.0)]
    frame = spark.createDataFrame(rows, ["a.body", "类别", "weight"])
    on_spark = Classifier(method="multinomial").fit(frame, "类别", "weight", text_column="a.body")
    on_lists = Classifier(method="multinomial").fit(*zip(*rows, strict=True))
    assert saved(on_spark, tmp_path / "spark") == saved(on_lists, tmp_path / "lists")
    assert [row.prediction for row in on_spark.transform(frame, "a.body").take(2)] == [10, 9]


def test_mistakes_are_named(spark):
    frame = spark.createDataFrame([("a", "x"), ("b", None)], ["text", "label"])
    with pytest.raises(BayesmillError, match="no column 'topic': its columns are text, label"):
        Classifier().fit(frame, "topic")
    with pytest.raises(BayesmillError, match="a row has no label in the column 'label'"):
        Classifier().fit(frame)
    with pytest.raises(BayesmillError, match="has a column 'prediction' already"):
        Classifier().fit(["a", "b"], ["x", "y"]).transform(frame.withColumnRenamed("label", "prediction"))


def test_arrays_of_labels(spark, tmp_path):
    rows = [("好吃不贵", [0, 1]), ("又贵又难吃", [1, 0]), ("味道一般", [1]), ("价格太贵", [0]), ("周末来的", [])]
    frame = spark.createDataFrame(rows, "text string, label array<int>").repartition(5)
    on_spark = Classifier(method="multinomial").fit(frame)
    on_lists = Classifier(method="multinomial").fit(*zip(*rows, strict=True))
    assert saved(on_spark, tmp_path / "spark") == saved(on_lists, tmp_path / "lists")
    for row in on_spark.transform(frame).collect():
        assert (row.prediction, row.probability) == on_lists.classify(row.text)
