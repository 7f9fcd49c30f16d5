"""Mahout's two classifiers are our multinomial and complement methods, on the counts that its model file holds."""

from collections.abc import Sequence

import numpy as np

from bayesmill.corpus.records.batch import Strings, Vectors, cell_rows, positions
from bayesmill.corpus.records.strings import repeated
from bayesmill.counts import UNIT, CountPlan, Counts
from bayesmill.counts.sample import Sample
from bayesmill.errors import BayesmillError
from bayesmill.features import Vocabulary, column_keys
from bayesmill.interop.mahout.model_file import MahoutModel
from bayesmill.kernel import Int64Array, UInt64Array
from bayesmill.methods import Fitting, Weights, method_named
from bayesmill.model import Model
from bayesmill.text import Analyzer
from bayesmill.training_options import TrainOptions


def method_for(model: MahoutModel, complementary: bool, legacy: bool = False) -> TrainOptions:
    """Mahout has no class prior, and has normalised its complementary weights since 0.10."""
    if not complementary:
        return TrainOptions(method="multinomial", alpha=model.alpha, prior="uniform")
    normalised = not legacy and model.complementary is not None
    if normalised and not model.complementary:
        raise BayesmillError("the model is not complementary: run trainnb with -c, or leave -c out here")
    return TrainOptions(method="complement", alpha=model.alpha, normalize_weights=normalised)


def vector_model(model: MahoutModel, labels: Sequence[str], method: TrainOptions) -> Model:
    """A model that scores ready-made vectors, with its classes in Mahout's order."""
    keys = column_keys(np.arange(model.size))
    weights, _ = fit_columns(model, labels, keys, repeated("", model.size), np.arange(len(labels)), method)
    return Model(Analyzer(), weights, tuple(labels), np.zeros(len(labels), np.int64), {"method": method.method})


def fit_columns(
    model: MahoutModel,
    labels: Sequence[str],
    keys: UInt64Array,
    names: Strings,
    class_of_row: Int64Array,
    method: TrainOptions,
) -> tuple[Weights, Int64Array]:
    """Weights for every column, even one that training never saw, and the column that each feature came from."""
    columns = np.argsort(keys)
    feature_of_column = np.empty_like(columns)
    feature_of_column[columns] = np.arange(model.size)
    features, classes = feature_of_column[model.rows.columns], class_of_row[cell_rows(model.rows.starts)]
    cells = np.argsort(features * len(labels) + classes)
    unknown = np.ones(len(labels), np.int64)  # the file does not say how many documents there were
    counts = Counts(
        labels=tuple(labels),
        class_documents=unknown,
        class_weight=unknown * UNIT,
        keys=keys[columns],
        names=names.take(columns),
        starts=np.append(0, np.cumsum(np.bincount(features, minlength=model.size))),
        classes=classes[cells].astype(np.int32),
        mass=np.rint(model.rows.values[cells] * UNIT).astype(np.int64),
        documents=np.ones(len(cells), np.int64),
        sample=Sample.empty(),
        sketch=np.empty(0, np.uint64),
    )
    weights = method_named(method.method).fit(counts, Fitting(method, CountPlan()))
    weights.bias[:] = 0  # a uniform prior adds the same to every class, and Mahout adds nothing
    return weights, columns


def label_rows(counts: Counts, labels: Sequence[str], size: int) -> Vectors:
    """The counts of some vectors as Mahout stores them: a row for each of these labels."""
    column_of_feature = np.empty(len(counts.keys), np.int64)
    features = Vocabulary.of(counts.keys).find(column_keys(np.arange(size)))
    column_of_feature[features[features >= 0]] = np.flatnonzero(features >= 0)
    rows = positions(counts.labels, labels)[counts.classes]
    columns, wanted = counts.for_cells(column_of_feature), np.flatnonzero((rows >= 0) & (counts.mass > 0))
    cells = wanted[np.argsort(rows[wanted] * size + columns[wanted])]
    return Vectors(np.searchsorted(rows[cells], np.arange(len(labels) + 1)), columns[cells], counts.mass[cells] / UNIT)
