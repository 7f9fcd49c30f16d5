"""The classifier for Python. It follows scikit-learn's conventions without needing it."""

import dataclasses
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from bayesmill.api.columns import checked_weights, coded_labels, labelled_batches, matched_labels, text_batches
from bayesmill.api.embedding import with_vectors
from bayesmill.api.learner import Learner
from bayesmill.api.merging import with_joint_labels
from bayesmill.api.models import explain
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.records.batch import Batch, Coded, positions
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array
from bayesmill.model import Model, Scored
from bayesmill.model.explanation import Explanation
from bayesmill.model.file import load_model, save_model
from bayesmill.model.inspection import inspect_model
from bayesmill.model.labels import own_labels, typed_labels
from bayesmill.model.training import Recipe, merge_models
from bayesmill.options import pick_options
from bayesmill.threads import core_count, in_order
from bayesmill.training_options import TrainOptions

T = TypeVar("T")


class NotFittedError(BayesmillError, AttributeError):
    """Also an AttributeError, so that `hasattr(classifier, "classes_")` works."""


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(TrainOptions):
    """Takes the options of `bayesmill train` as keywords. Any number of threads may predict with one at once.

    >>> classifier = Classifier().fit(["央行降息", "国足夺冠"], ["财经", "体育"])
    >>> classifier.classify("央行发布报告").label
    '财经'
    """

    jobs: int | None = None  # threads; by default one a core

    def fit(self, texts: Any, labels: Any = None, sample_weight: Any = None, *, text_column: str = "text") -> Self:
        """Learn from scratch. For a Spark DataFrame, `labels` names its label column."""
        if _is_spark_frame(texts):
            from bayesmill.api.spark import learn_frame

            recipe = self._recipe("str")
            self._learner = learn_frame(recipe, texts, text_column, labels or "label", sample_weight, self._threads)
        else:
            coded, label_type = coded_labels(labels)
            batches = _training_batches(texts, coded, sample_weight)
            self._learner = Learner.of_batches(self._recipe(label_type), batches, self._threads)
        return self

    def partial_fit(self, texts: Any, labels: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more texts, as if all had been given to `fit`. Labels may be new, so `classes` is not needed."""
        coded, label_type = coded_labels(labels)
        is_fitted = self.__sklearn_is_fitted__()
        learner = self._learner if is_fitted else Learner.empty(self._recipe(label_type), self._threads)
        coded, label_type = matched_labels(coded, label_type, *learner.labels)
        learner.add(_training_batches(texts, coded, sample_weight), label_type)
        self._learner = learner
        return self

    def predict(self, texts: Any, min_probability: float = 0.0) -> Array:
        """Each text's label, or None where that is less probable than `min_probability`."""
        if not 0 <= min_probability <= 1:
            raise BayesmillError(f"min_probability must be from 0 to 1, such as 0.8, not {min_probability}")
        labels, probabilities = self.predict_top(texts, 1)
        if min_probability > 0:
            return np.where(probabilities[:, 0] >= min_probability, labels[:, 0].astype(object), np.array(None))
        return labels[:, 0]

    def predict_top(self, texts: Any, k: int) -> tuple[Array, Array]:
        """Each text's k likeliest labels, best first, and their probabilities."""
        if k < 1:
            raise BayesmillError(f"k must be at least 1, not {k}")
        fitted = self._fitted().current
        nothing = np.empty((0, min(k, len(fitted.labels))), np.int32)
        tops = [(nothing, nothing.astype(float)), *self._each_batch(texts, partial(fitted.model.top, count=k))]
        classes, probabilities = map(np.concatenate, zip(*tops, strict=True))
        return np.array(fitted.labels)[classes], probabilities

    def predict_proba(self, texts: Any) -> Array:
        """Texts by classes, in the order of `classes_`."""
        return self._matrix(texts, lambda scored: scored.probabilities)

    def predict_log_proba(self, texts: Any) -> Array:
        return self._matrix(texts, Scored.log_probabilities)

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        (coded, label_type), model = coded_labels(labels), self.model_
        predicted = np.concatenate([np.empty(0, np.int32), *self._each_batch(texts, lambda b: model.top(b)[0][:, 0])])
        if len(predicted) != len(coded.codes):
            raise BayesmillError(f"there are {len(predicted):,} texts for {len(coded.codes):,} labels")
        names = own_labels(coded.names, model.labels, model.schema.class_names)
        truth = positions(names, model.labels)
        if "bool" in (label_type, model.label_type) and "str" not in (label_type, model.label_type):  # True is 1
            truth = positions(typed_labels(names, label_type), self._fitted().current.labels)
        return float(np.average(predicted == truth[coded.codes], weights=sample_weight))

    def classify(self, text: str) -> Any:
        """One text's `.label` and `.probability`; from a multi-label model, its `.labels` and `.probabilities`."""
        if not isinstance(text, str):
            raise BayesmillError(f"classify() takes one string, not {type(text).__name__}; for many there is predict()")
        fitted = self._fitted().current
        return fitted.model.classify(text, fitted.labels)

    def explain(self, text: str, against: Any = None) -> Explanation:
        """The words and phrases that decided between the text's label and another: by default the runner-up."""
        fitted = self._fitted().current
        found = explain(fitted.model, text, None if against is None else str(against))
        typed = dict(zip(fitted.model.labels, fitted.labels, strict=True))
        return replace(found, label=typed[found.label], rival=typed[found.rival])

    def inspect(self, top: int = 10) -> dict[str, Any]:
        """The settings, the classes' sizes and each class's most telling features."""
        return inspect_model(self.model_, top)

    def transform(self, frame: Any, text_column: str = "text") -> Any:
        """A Spark DataFrame with the columns `prediction` and `probability` added."""
        if not _is_spark_frame(frame):
            raise BayesmillError("transform() is for Spark DataFrames; for other texts there is predict()")
        from bayesmill.engines.spark.frames import transform_frame

        return transform_frame(frame, self.model_, text_column)

    def merge(self, *others: "Classifier") -> Self:
        """A new classifier, as if trained on the texts of this one and of the others."""
        models = [self._fitted().with_counts(), *(other._fitted().with_counts() for other in others)]
        names = [f"classifier {number + 1}" for number in range(len(models))]
        merged = type(self)(**self.get_params())
        merged._learner = Learner.of_model(
            merge_models(with_joint_labels(models, None, ask=False), names, self._threads), self._threads
        )
        return merged

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self.model_, os.fspath(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        # Read whole, not mapped: the classifier outlives this call, and its file may be saved over meanwhile.
        model = load_model(os.fspath(path), mapped=False)
        classifier = pick_options(cls, dataclasses.asdict(Recipe.of_model(model).options))
        classifier._learner = Learner.of_model(model, classifier._threads)
        return classifier

    @property
    def model_(self) -> Model:
        return self._fitted().current.model

    @property
    def classes_(self) -> Array:
        return np.sort(self._fitted().current.labels)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise BayesmillError(f"Classifier has no parameter {min(unknown)!r}; it has {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "_learner" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def __repr__(self) -> str:
        changed = (field.name for field in dataclasses.fields(self) if getattr(self, field.name) != field.default)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"

    @property
    def _threads(self) -> int:
        return self.jobs if self.jobs and self.jobs > 0 else core_count()

    def _fitted(self) -> Learner:
        try:
            return self._learner
        except AttributeError:
            raise NotFittedError("this Classifier has learnt nothing yet: call fit(), or Classifier.load()") from None

    def _recipe(self, label_type: str) -> Recipe:
        recipe = replace(Recipe.of(pick_options(TrainOptions, self.get_params())), label_type=label_type)
        return with_vectors(recipe, ReadOptions(), self._threads)

    def _each_batch(self, texts: Any, task: Callable[[Batch], T]) -> Iterator[T]:
        return in_order((partial(task, batch) for batch in text_batches(texts)), self._threads)

    def _matrix(self, texts: Any, numbers: Callable[[Scored], Array]) -> Array:
        fitted = self._fitted().current
        order = np.argsort(fitted.labels)  # a model sorts its labels as text, which puts 10 before 2
        parts = self._each_batch(
            texts, lambda batch: [numbers(scored)[:, order] for scored in fitted.model.score(batch)]
        )
        return np.concatenate([np.empty((0, len(order))), *(block for part in parts for block in part)])


def _training_batches(texts: Any, labels: Coded, sample_weight: Any) -> Iterator[Batch]:
    return labelled_batches(texts, labels, checked_weights(sample_weight, len(labels.codes)))


def _is_spark_frame(value: Any) -> bool:
    return type(value).__module__.startswith("pyspark.sql.")
