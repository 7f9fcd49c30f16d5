"""Models trained on Windows and on ARM, beside those trained here. `make test-windows test-arm` runs this."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bayesmill import Classifier
from bayesmill.demo import TEST

SCRIPTS = Path(__file__).parents[2] / "scripts"
METHODS = "auto", "multinomial", "complement", "bernoulli"
TOLERANCE = 1e-5
TEXTS = [line.split("\t")[1] for line in TEST.read_text("utf-8").splitlines()]
SCRIPT = f"""
import numpy as np
from bayesmill import Classifier
from bayesmill.api.training import train
from bayesmill.demo import TEST, TRAIN
from bayesmill.training_options import TrainOptions

texts = [line.split("\\t")[1] for line in TEST.read_text("utf-8").splitlines()]
for method in {METHODS}:
    train([str(TRAIN)], method, TrainOptions(method=method))
    np.save(method, Classifier.load(method).predict_proba(texts))
"""


def trained(folder, *python):
    (folder / "script.py").write_text(SCRIPT, "utf-8")
    subprocess.run([*python, "script.py"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("here"), sys.executable)


@pytest.fixture(scope="module", params=["windows", "arm"])
def there(request, tmp_path_factory):
    return trained(tmp_path_factory.mktemp(request.param), SCRIPTS / f"with-{request.param}", "python")


@pytest.mark.parametrize("method", METHODS)
def test_probabilities_agree_there_and_when_the_model_is_brought_here(here, there, method):
    expected = np.load(here / f"{method}.npy")
    assert expected.shape == (len(TEXTS), 5)
    for found in np.load(there / f"{method}.npy"), Classifier.load(there / method).predict_proba(TEXTS):
        np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE)
