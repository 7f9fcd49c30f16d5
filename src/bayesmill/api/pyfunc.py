"""The `loader_module` through which MLflow opens a model file. It needs no pickle, and does not import MLflow."""

from dataclasses import dataclass
from typing import Any

from bayesmill.api.classifier import Classifier


@dataclass(frozen=True)
class _PyFuncModel:
    classifier: Classifier

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        return self.classifier.predict(model_input, **params or {})

    def get_raw_model(self) -> Classifier:
        return self.classifier


def _load_pyfunc(data_path: str) -> _PyFuncModel:
    """MLflow calls it by this name."""
    return _PyFuncModel(Classifier.load(data_path))
