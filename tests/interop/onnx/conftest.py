import numpy as np
import onnx
import onnxruntime
import pytest

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.interop.onnx.export import onnx_bytes


class Exported:
    """A model beside its graph in ONNX Runtime."""

    def __init__(self, model):
        self.model, contents = model, onnx_bytes(model, "m")
        onnx.checker.check_model(contents, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 2
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(contents, options)

    def run(self, texts, output="probabilities"):
        strings = Strings.of(texts)
        return self.session.run([output], {"text": strings.data, "ends": strings.ends})[0]

    def check(self, texts):
        scored = self.model.score(Batch(Strings.of(texts)))
        expected = np.concatenate([np.empty((0, len(self.model.labels))), *(part.probabilities for part in scored)])
        np.testing.assert_allclose(self.run(texts), expected, rtol=0, atol=1e-5)


@pytest.fixture(scope="session")
def exported():
    return Exported
