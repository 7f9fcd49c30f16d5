"""scikit-learn's protocol for an estimator. That library is imported only by what it calls itself."""

import dataclasses
import functools
import reprlib
import sys
from typing import Any, Self

from bayesmill.errors import BayesmillError
from bayesmill.training_options import TrainOptions

_METADATA = {
    "fit": ("sample_weight", "text_column"),
    "partial_fit": ("classes", "sample_weight"),
    "predict": ("min_probability",),
    "score": ("sample_weight",),
}
_LONGEST_REPR = 200  # of one parameter, which can be a list of texts


class NotFittedError(BayesmillError, AttributeError):
    """Also an AttributeError, so that `hasattr(classifier, "classes_")` works."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted_error, ()


def not_fitted_error() -> NotFittedError:
    """It is scikit-learn's NotFittedError too for any program that can catch that, having imported it."""
    exceptions = sys.modules.get("sklearn.exceptions")
    kind = _joined_with(exceptions.NotFittedError) if exceptions else NotFittedError
    return kind("this Classifier has learnt nothing yet: call fit(), or Classifier.load()")


@functools.cache
def _joined_with(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {})


class Estimator(TrainOptions):
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise BayesmillError(f"Classifier has no parameter {min(unknown)!r}; it has {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def get_metadata_routing(self) -> Any:
        """What scikit-learn's meta-estimators are to pass on to each method."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if "_metadata_request" in vars(self):
            return get_routing_for_object(self._metadata_request)
        routing = MetadataRequest(owner=type(self).__name__)
        for method, names in _METADATA.items():
            for name in names:
                getattr(routing, method).add_request(param=name, alias=None)
        return routing

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        return self._request("fit", requests)

    def set_partial_fit_request(self, **requests: bool | str | None) -> Self:
        return self._request("partial_fit", requests)

    def set_predict_request(self, **requests: bool | str | None) -> Self:
        return self._request("predict", requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        return self._request("score", requests)

    def _request(self, method: str, requests: dict[str, bool | str | None]) -> Self:
        if unknown := requests.keys() - _METADATA[method]:
            raise TypeError(f"{method}() has no metadata {min(unknown)!r}; it has {', '.join(_METADATA[method])}")
        routing = self.get_metadata_routing()
        for name, alias in requests.items():
            getattr(routing, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = routing  # under this name, `clone` copies it
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        kinds = ClassifierTags(multi_label=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=kinds, input_tags=inputs)

    def __repr__(self) -> str:
        changed = []
        for field in dataclasses.fields(self):
            if (shown := repr(value := getattr(self, field.name))) != repr(field.default):
                changed.append(f"{field.name}={shown if len(shown) <= _LONGEST_REPR else reprlib.repr(value)}")
        return f"{type(self).__name__}({', '.join(changed)})"
