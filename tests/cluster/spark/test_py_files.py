import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bayesmill
from bayesmill import Classifier
from bayesmill.kernel import cache

JOB = """
import json
from pyspark.sql import SparkSession
import bayesmill
from bayesmill.spark import SparkClassifier

spark = SparkSession.builder.getOrCreate()
frame = spark.createDataFrame(json.load(open("rows.json")), "text string, label string")
rows = SparkClassifier().fit(frame).transform(frame).collect()
in_task = spark.sparkContext.parallelize([0], 1).map(lambda _: bayesmill.__file__).first()
print(json.dumps([[row.prediction_probability for row in rows], bayesmill.__file__, in_task]))
"""


def test_the_driver_and_executors_run_from_a_zip_with_its_kernels(spark_submit, news, tmp_path):
    texts, labels = zip(*news, strict=True)
    expected = Classifier().fit(texts, labels).predict_proba(texts).max(axis=1)
    package = tmp_path / "src/bayesmill"
    shutil.copytree(Path(bayesmill.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernel/__pycache__").mkdir()
    for entry in (entry for folder in cache.cache_folders() for entry in folder.glob("*.kernel")):
        shutil.copy(entry, package / "kernel/__pycache__")
    subprocess.run([sys.executable, "-m", "zipfile", "-c", "bayesmill.zip", "src/bayesmill"], cwd=tmp_path, check=True)
    (tmp_path / "rows.json").write_text(json.dumps(news))
    (tmp_path / "job.py").write_text(JOB)

    command = [*spark_submit, "--py-files", "bayesmill.zip", "job.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled"), "PYTHONPATH": ""}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    probabilities, *places = json.loads(result.stdout.splitlines()[-1])
    assert probabilities == list(expected)
    assert all(place.endswith("bayesmill.zip/bayesmill/__init__.py") for place in places)
    compiled = {path.name for path in tmp_path.glob("compiled/*")}
    assert compiled.isdisjoint(cache.used_entries)
