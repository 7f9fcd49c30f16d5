"""`demo`."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from bayesmill.api.evaluation import evaluate
from bayesmill.api.training import train
from bayesmill.demo import SENTENCE, TEST, TRAIN
from bayesmill.evaluation.metrics import Evaluation
from bayesmill.model import Model
from bayesmill.model.explanation import Explanation, explain


class Demo(NamedTuple):
    model: Model
    evaluation: Evaluation
    explanation: Explanation  # of SENTENCE


def demo() -> Demo:
    """Train on the sample in the package, evaluate, and classify a sentence. No file is left behind."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = str(Path(folder, "demo.model"))
        model = train([str(TRAIN)], path)
        evaluation = evaluate(path, [str(TEST)])
        assert isinstance(evaluation, Evaluation)
        return Demo(model, evaluation, explain(model, SENTENCE))
