import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from bayesmill import Classifier
from bayesmill.counts import examples
from bayesmill.engines.spark import frames
from bayesmill.errors import BayesmillError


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
    assert [row.known_share for row in rows] == list(on_lists.known_share(tests))


def test_reducers_keep_to_the_budget_of_cells(spark, news, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "_PARTITIONS_A_REDUCER", 2)
    notes = []
    monkeypatch.setattr("bayesmill.engines.cluster.counting.note", notes.append)
    on_spark = Classifier(max_cells=3000).fit(spark.createDataFrame(news, "text string, label string").repartition(4))
    on_lists = Classifier(max_cells=3000).fit(*zip(*news, strict=True))
    assert saved(on_spark, tmp_path / "spark") == saved(on_lists, tmp_path / "lists")
    assert saved(Classifier().fit(*zip(*news, strict=True)), tmp_path / "whole") != saved(on_lists, tmp_path / "lists")
    assert "reducer" in notes[0]


@pytest.mark.parametrize("given", [None, 0, 0.6])
def test_thresholds_withhold_what_predict_does(spark, news, given):
    classifier = Classifier(precision=0.9).fit(*zip(*news, strict=True))
    texts = [text[:4] for text, _ in news] + ["ㄅ", None]
    frame = spark.createDataFrame([(text,) for text in texts], "text string")
    answers = [row.prediction for row in classifier.transform(frame, min_probability=given).collect()]
    assert answers == list(classifier.predict(texts, given))
    assert any(answers)
    assert (None in answers) == (given != 0)


def test_a_stream_is_scored(spark, news, tmp_path):
    classifier, texts = Classifier(method="multinomial").fit(*zip(*news, strict=True)), ["央行降息", "国足夺冠"]
    (tmp_path / "in").mkdir()
    (tmp_path / "in/texts").write_text("\n".join(texts), "utf-8")
    writer = classifier.transform(spark.readStream.text((tmp_path / "in").as_uri()), "value").writeStream
    writer.trigger(availableNow=True).start(
        (tmp_path / "out").as_uri(), "parquet", checkpointLocation=(tmp_path / "state").as_uri()
    ).awaitTermination()
    assert list(pd.read_parquet(tmp_path / "out").prediction) == list(classifier.predict(texts))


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
    with pytest.raises(BayesmillError, match="min_probability must be from 0 to 1"):
        Classifier().fit(["a", "b"], ["x", "y"]).transform(frame, min_probability=80)


def test_executors_with_another_python_are_told_which_they_need(spark, monkeypatch):
    needed = f"Python 3.{sys.version_info.minor} .*driver's minor version"
    frame = spark.createDataFrame([("a", "x"), ("b", "y")], ["text", "label"])
    if frames.is_connect(frame):
        monkeypatch.setattr("pyspark.sql.connect.udf.sys", SimpleNamespace(version_info=(3, 9)))
    else:
        monkeypatch.setattr(spark.sparkContext, "pythonVer", "3.9")
    with pytest.raises(BayesmillError, match=needed):
        Classifier().fit(frame)


def test_arrays_of_labels(spark, tmp_path):
    rows = [("好吃不贵", [0, 1]), ("又贵又难吃", [1, 0]), ("味道一般", [1]), ("价格太贵", [0]), ("周末来的", [])]
    frame = spark.createDataFrame(rows, "text string, label array<int>").repartition(5)
    on_spark = Classifier(method="multinomial").fit(frame)
    on_lists = Classifier(method="multinomial").fit(*zip(*rows, strict=True))
    assert saved(on_spark, tmp_path / "spark") == saved(on_lists, tmp_path / "lists")
    for row in on_spark.transform(frame).collect():
        assert (row.prediction, row.probability) == on_lists.classify(row.text)
        assert [row.known_share] == list(on_lists.known_share([row.text]))
    texts = ["价格一般", "ㄅ", None]
    rows = on_spark.transform(spark.createDataFrame([(text,) for text in texts], "text string"), "text", 0.01).collect()
    assert [row.prediction for row in rows] == on_lists.predict(texts, 0.01)
    assert [len(row.prediction) for row in rows] == [2, 0, 0]
