import json
import re
from pathlib import Path

import pandas as pd
import pyspark
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import SQLTransformer, StringIndexer
from pyspark.ml.tuning import ParamGridBuilder, TrainValidationSplit, TrainValidationSplitModel

from bayesmill import BayesmillError, Classifier
from bayesmill.spark import SparkClassifier, SparkClassifierModel

PAGE = Path(__file__).parents[3] / "docs/spark.md"
HAS_ML_OVER_CONNECT = not pyspark.__version__.startswith("3.")
pytestmark = pytest.mark.parametrize("spark", ["classic"] + ["connect"] * HAS_ML_OVER_CONNECT, indirect=True)


@pytest.fixture
def frame(spark, news):
    return spark.createDataFrame(news, "text string, label string")


def test_a_pipeline_is_saved_and_loaded_before_and_after_fitting(frame, news, tmp_path):
    options = {"method": "complement", "alpha": 0.5, "stop_words": ("zh",)}
    stages = [
        SQLTransformer(statement="SELECT label AS topic, substring(text, 1, 12) AS start FROM __THIS__"),
        SparkClassifier(inputCol="start", labelCol="topic", predictionCol="guess", knownShareCol="", **options),
    ]
    Pipeline(stages=stages).save((tmp_path / "pipeline").as_uri())
    Pipeline.load((tmp_path / "pipeline").as_uri()).fit(frame).save((tmp_path / "fitted").as_uri())
    loaded = PipelineModel.load((tmp_path / "fitted").as_uri())
    assert loaded.stages[1].uid == stages[1].uid

    starts = [text[:12] for text, _ in news]
    expected, scored = Classifier(**options).fit(starts, [label for _, label in news]), loaded.transform(frame)
    assert scored.columns == ["topic", "start", "guess", "prediction_probability"]
    assert [row.guess for row in scored.collect()] == list(expected.predict(starts))

    expected.save(tmp_path / "expected")
    (stage,) = (tmp_path / "fitted/stages").glob("1_*")
    assert sorted(path.name for path in stage.iterdir()) == ["data", "metadata"]
    assert json.loads(next(stage.glob("metadata/part-*")).read_text())["paramMap"]["inputCol"] == "start"
    chunks = pd.read_parquet(stage / "data").sort_values("start").content
    assert len(chunks) > 1
    assert b"".join(chunks) == (tmp_path / "expected").read_bytes()


def test_spark_tunes_the_options(frame, tmp_path):
    classifier = SparkClassifier(method="multinomial", labelCol="number")
    pipeline = Pipeline(stages=[StringIndexer(inputCol="label", outputCol="number"), classifier])
    grid = ParamGridBuilder().addGrid(classifier.max_features, [1, 5000]).build()
    evaluator = MulticlassClassificationEvaluator(labelCol="number")
    search = TrainValidationSplit(estimator=pipeline, estimatorParamMaps=grid, evaluator=evaluator, seed=0)
    search.fit(frame).save(tmp_path.as_uri() + "/search")
    loaded = TrainValidationSplitModel.load(tmp_path.as_uri() + "/search")
    assert loaded.validationMetrics[0] < 0.5 < loaded.validationMetrics[1]
    assert loaded.bestModel.stages[1].classifier.max_features == 5000


def test_a_model_from_elsewhere_is_a_stage_that_evaluators_take(spark, tmp_path):
    rows = [("央行降息", 10), ("国足夺冠", 9)]
    frame = spark.createDataFrame(rows, "text string, label long")
    stage = SparkClassifierModel(Classifier(method="multinomial").fit(*zip(*rows, strict=True)))
    assert MulticlassClassificationEvaluator().evaluate(stage.transform(frame)) == 1
    assert [row.prediction for row in stage.transform(frame, {stage.minProbability: 1.0}).collect()] == [None, None]

    ids = [2**60 + 1, 2**60 + 2]  # which doubles would not tell apart
    stage.save(tmp_path.as_uri() + "/stage")
    other = SparkClassifierModel(Classifier(method="multinomial").fit([text for text, _ in rows], ids))
    other.write().overwrite().save(tmp_path.as_uri() + "/stage")
    loaded = SparkClassifierModel.load(tmp_path.as_uri() + "/stage")
    assert [row.prediction for row in loaded.transform(frame).collect()] == ids


def test_weights_and_arrays_of_labels(spark):
    rows = [("好吃不贵", [0, 1], 1.0), ("味道一般", [1], 1.0), ("价格太贵", [0], 1.0), ("left out", [2], 0.0)]
    frame = spark.createDataFrame(rows, "text string, label array<int>, weight double")
    model = SparkClassifier(method="multinomial", weightCol="weight").fit(frame)
    assert list(model.classifier.classes_) == [0, 1]
    scored = model.transform(frame)
    assert dict(scored.dtypes)["prediction"] == "array<double>"
    assert [row.prediction for row in scored.collect()] == model.classifier.predict([row[0] for row in rows])


def test_mistakes_are_named(frame):
    with pytest.raises(BayesmillError, match=r"no parameter 'featuresCol'; it has .*inputCol"):
        SparkClassifier(featuresCol="text")
    with pytest.raises(BayesmillError, match="alpha must be above 0"):
        SparkClassifier(method="multinomial", alpha=0).fit(frame)


def test_the_python_on_the_page_works(frame, tmp_path):
    names = {"frame": frame, "folder": tmp_path.as_uri()}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert names["scored"].where("prediction = label").count() > 0.9 * frame.count()
