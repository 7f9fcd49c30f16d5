"""The classifier for Python. It follows scikit-learn's conventions without needing it."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from bayesmill.api.columns import checked_weights, is_spark_frame, labelled_batches, python_values, text_batches
from bayesmill.api.embedding import options_of, with_sources
from bayesmill.api.estimator import Estimator, not_fitted_error
from bayesmill.api.estimator import NotFittedError as NotFittedError
from bayesmill.api.label_input import indicator_matrix, label_input, matched_labels
from bayesmill.api.learner import Learner
from bayesmill.api.merging import with_joint_labels
from bayesmill.api.models import explain, export
from bayesmill.api.text_input import model_texts, training_texts
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.records.batch import Batch, Coded, Strings, positions
from bayesmill.counts.memory import memory_limit
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array
from bayesmill.model import Model, Scored
from bayesmill.model.explanation import Explanation
from bayesmill.model.file import load_model, model_from_bytes, model_pieces, save_model
from bayesmill.model.inspection import inspect_model
from bayesmill.model.label_lists import LabelLists
from bayesmill.model.labels import own_labels, typed_labels
from bayesmill.model.model import Ranked, check_min_probability
from bayesmill.model.schema import Schema
from bayesmill.model.training import Recipe, merge_models, skipped_unlabelled
from bayesmill.options import option, pick_options
from bayesmill.threads import core_count, in_order
from bayesmill.wording import threshold_sentence

T = TypeVar("T")


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(Estimator):
    """Takes the options of `bayesmill train` as keywords. Any number of threads may predict with one at once.

    >>> classifier = Classifier().fit(["央行降息", "国足夺冠"], ["财经", "体育"])
    >>> classifier.classify("央行发布报告").label
    '财经'
    """

    jobs: int | None = None  # threads; by default one a core
    memory: int | None = option(None, "Megabytes that the whole process may hold while this learns.")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, text_column: str = "text") -> Self:
        """Learn from scratch.

        `X` is a column of texts, or a table whose columns are joined; prediction then finds those by name.
        `y` has one label for each text, or a list for each, or is an indicator matrix. If some text has two, the
        model is multi-label. For a Spark DataFrame, `y` names the column.
        """
        if is_spark_frame(X):
            from bayesmill.api.spark import learn_frame

            recipe = self._recipe("str")
            with memory_limit(self.memory):
                self._learner = learn_frame(recipe, X, text_column, y or "label", sample_weight, self._threads)
        else:
            (coded, label_type, schema), (texts, columns) = label_input(y), training_texts(X, y)
            batches, schema = (
                _training_batches(texts, coded, sample_weight),
                replace(schema, text_columns=columns),
            )
            with memory_limit(self.memory):
                self._learner = Learner.of_batches(self._recipe(label_type, schema), batches, self._threads)
            if not self.model_.is_multi_label and (skipped := coded.size - len(coded.codes)):
                warnings.warn(skipped_unlabelled(skipped), stacklevel=2)
        if self.precision is not None and "min_probability" not in (findings := self.model_.weights.findings):
            warnings.warn(threshold_sentence(findings), stacklevel=2)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more texts, as if all had been given to `fit`.

        Labels may be new, unless `classes` lists all that are to come. Those are in `classes_` from then on.
        """
        given = label_input(y)
        declared = None if classes is None or given.schema.label_matrix else label_input(list(python_values(classes)))
        if self.__sklearn_is_fitted__():
            learner, texts = self._learner, model_texts(X, self._learner.text_columns)
        else:
            texts, columns = training_texts(X, y)
            recipe = self._recipe((declared or given).type, replace(given.schema, text_columns=columns))
            learner = Learner.empty(recipe, self._threads)
        coded, label_type, _ = matched_labels(given, *learner.labels)
        names = None if declared is None else matched_labels(declared, *learner.labels).coded.names
        learner.memory = self.memory
        learner.add(_training_batches(texts, coded, sample_weight), label_type, names)
        self._learner = learner
        return self

    def predict(self, X: Any, min_probability: float | None = None) -> Any:
        """Each text's label, or None under the threshold: `min_probability`, or else the one that `precision` chose.

        A threshold also rejects a text of which the model knows nothing.

        A multi-label model gives a list for each text: the labels that reach their cut-offs, or else `min_probability`.
        A model that was fitted on an indicator matrix gives such a matrix.
        """
        check_min_probability(min_probability)
        fitted = self._fitted().current
        if form := fitted.model.schema.label_matrix:
            (names, places), lists = fitted.columns, self._label_lists(X, min_probability)
            return indicator_matrix(lists.starts, places[lists.classes], len(names), form)
        if fitted.model.is_multi_label:
            return self._label_lists(X, min_probability).labels(fitted.labels)
        ranked = self._ranked(X, 1)
        labels = np.array(fitted.labels)[ranked.classes[:, 0]]
        if threshold := fitted.model.threshold(min_probability):
            return np.where(ranked.answered(threshold), labels.astype(object), np.array(None))
        return labels

    def predict_top(self, X: Any, k: int) -> tuple[Array, Array]:
        """Each text's k likeliest labels, best first, and their probabilities."""
        if k < 1:
            raise BayesmillError(f"k must be at least 1, not {k}")
        classes, probabilities = self._ranked(X, k)[:2]
        return np.array(self._fitted().current.labels)[classes], probabilities

    def known_share(self, X: Any) -> Array:
        """How much of each text's words and phrases the model knows, from 0 to 1."""
        return self._ranked(X, 1).known_shares

    def predict_proba(self, X: Any) -> Array:
        """Texts by classes, in the order of `classes_`."""
        return self._matrix(X, lambda scored: scored.probabilities, 0.0)

    def predict_log_proba(self, X: Any) -> Array:
        return self._matrix(X, self.model_.log_probabilities, -np.inf)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy: the share of the texts that are given just their own labels."""
        (coded, label_type, _), model, given = label_input(y), self.model_, self._label_lists(X)
        if len(given.starts) - 1 != coded.size:
            raise BayesmillError(f"there are {len(given.starts) - 1:,} texts for {coded.size:,} labels")
        names = own_labels(coded.names, model.labels, model.schema.class_names)
        truth = positions(names, model.labels)
        if "bool" in (label_type, model.label_type) and "str" not in (label_type, model.label_type):  # True is 1
            truth = positions(typed_labels(names, label_type), self._fitted().current.labels)
        right = np.bincount(given.rows[given.among(coded.rows, truth[coded.codes])], minlength=coded.size)
        is_exact = (right == np.diff(given.starts)) & (right == np.diff(coded.bounds))
        return float(np.average(is_exact, weights=sample_weight))

    def classify(self, text: str) -> Any:
        """One text's `.label` (None under the model's threshold) and `.probability`.

        From a multi-label model, its `.labels` and `.probabilities`.
        """
        if not isinstance(text, str):
            raise BayesmillError(f"classify() takes one string, not {type(text).__name__}; for many there is predict()")
        fitted = self._fitted().current
        return fitted.model.classify(text, fitted.labels)

    def explain(self, text: str, against: Any = None, label: Any = None) -> Explanation:
        """The words and phrases that decided between a label, by default the likeliest, and the runner-up or `against`.

        A multi-label model decides between the label and its absence.
        """
        fitted = self._fitted().current
        found = explain(fitted.model, text, *(None if name is None else str(name) for name in (against, label)))
        typed = dict(zip(fitted.model.labels, fitted.labels, strict=True))
        found.label, found.rival = typed[found.label], typed.get(found.rival)
        return found

    def inspect(self, top: int = 10) -> dict[str, Any]:
        """The settings, the classes' sizes and each class's most telling features."""
        return inspect_model(self.model_, top)

    def transform(self, frame: Any, text_column: str = "text", min_probability: float | None = None) -> Any:
        """A Spark DataFrame with the columns `prediction`, `probability` and `known_share` added, as `predict` decides.

        From a multi-label model, the first two hold arrays.
        """
        if not is_spark_frame(frame):
            raise BayesmillError("transform() is for Spark DataFrames; for other texts there is predict()")
        from bayesmill.engines.spark.scoring import transform_frame

        return transform_frame(frame, self.model_, text_column, min_probability)

    def merge(self, *others: "Classifier") -> Self:
        """A new classifier, as if trained on the texts of this one and of the others."""
        models = [self._fitted().with_counts(), *(other._fitted().with_counts() for other in others)]
        names = [f"classifier {number + 1}" for number in range(len(models))]
        merged = type(self)(**self.get_params())
        with memory_limit(self.memory):
            model = merge_models(with_joint_labels(models, None, ask=False), names, self._threads)
        merged._learner = Learner.of_model(model, self._threads)
        return merged

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self.model_, os.fspath(path))

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the model for other languages: as "onnx", which a path that ends in .onnx implies, or as "text"."""
        export(self.model_, os.fspath(path), format)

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
        return self._fitted().current.columns[0].copy()

    def __sklearn_is_fitted__(self) -> bool:
        return "_learner" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        """Plain values and the bytes of the model's file, so that skops, and with it MLflow, needs no pickle.

        Like the file, they hold the counts, and the sample of texts among them, only for an updatable model.
        """
        state = {name: value for name, value in vars(self).items() if name != "_learner"}
        return state | {"_file": b"".join(model_pieces(self.model_))} if self.__sklearn_is_fitted__() else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if file := vars(self).pop("_file", None):
            self._learner = Learner.of_model(model_from_bytes(file, "the saved Classifier"), self._threads)

    @property
    def _threads(self) -> int:
        return self.jobs if self.jobs and self.jobs > 0 else core_count()

    def _fitted(self) -> Learner:
        try:
            learner = self._learner
        except AttributeError:
            raise not_fitted_error() from None
        learner.memory = self.memory  # a fit may be waiting, which an earlier limit refused
        return learner

    def _recipe(self, label_type: str, schema: Schema = Schema()) -> Recipe:
        recipe = replace(Recipe.of(options_of(self)), label_type=label_type, schema=schema)
        return with_sources(recipe, ReadOptions(), self._threads)

    def _each_batch(self, texts: Any, task: Callable[[Batch], T]) -> Iterator[T]:
        batches = text_batches(model_texts(texts, self._fitted().text_columns))
        return in_order((partial(task, batch) for batch in batches), self._threads)

    def _ranked(self, texts: Any, count: int) -> Ranked:
        rank = partial(self.model_.rank, count=count)
        parts = list(self._each_batch(texts, rank)) or [rank(Batch(Strings.of([])))]
        return Ranked(*map(np.concatenate, zip(*parts, strict=True)))

    def _label_lists(self, texts: Any, min_probability: float | None = None) -> LabelLists:
        task = partial(self.model_.label_lists, min_probability=min_probability)
        return LabelLists.concatenate(list(self._each_batch(texts, task)))

    def _matrix(self, texts: Any, numbers: Callable[[Scored], Array], unseen: float) -> Array:
        """`unseen` fills the columns of an indicator matrix in which no training text had a 1."""
        fitted = self._fitted().current
        names, places = fitted.columns
        order = positions(range(len(names)), places.tolist())
        parts = self._each_batch(
            texts, lambda batch: [numbers(scored)[:, order] for scored in fitted.model.score(batch)]
        )
        matrix = np.concatenate([np.empty((0, len(order))), *(block for part in parts for block in part)])
        matrix[:, order < 0] = unseen
        return matrix


def _training_batches(texts: Any, labels: Coded, sample_weight: Any) -> Iterator[Batch]:
    return labelled_batches(texts, labels, checked_weights(sample_weight, labels.size))
