"""Labels as Python gives them: one for each text, a list for each, or an indicator matrix."""

import itertools
import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayesmill.api.columns import column_names, is_missing, one_column, python_values
from bayesmill.corpus.readers.labels import without_point_zero
from bayesmill.corpus.records.batch import Coded, cell_rows
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array, IntArray
from bayesmill.model.labels import check_label_count, joint_type, own_labels, typed_labels
from bayesmill.model.schema import Schema

_LISTS = list, tuple, set, frozenset, np.ndarray


class LabelInput(NamedTuple):
    coded: Coded  # as text
    type: str  # what they were before, as in Model
    schema: Schema = Schema()  # has the columns of an indicator matrix


def label_input(labels: Any, *, matrices: bool = True) -> LabelInput:
    """With `matrices`, equally long lists of 0s and 1s are the rows of an indicator matrix, as in scikit-learn."""
    shape: Any = getattr(labels, "shape", ())
    if len(shape) == 2 and (shape[1] > 1 or hasattr(labels, "tocsr")):
        return _of_matrix(labels)
    values = python_values(one_column(labels, "labels"))
    values = values if isinstance(values, list) else list(values)
    if not any(issubclass(kind, _LISTS) for kind in set(map(type, values))):
        return _as_text(_coded(values))
    lists = [value if isinstance(value, _LISTS) else [value] for value in values]
    lengths, flat = np.fromiter(map(len, lists), np.int64), _coded(list(itertools.chain.from_iterable(lists)))
    if matrices and 1 < lengths.min() == lengths.max() and set(flat.names) <= {0, 1}:
        return _of_matrix(np.array(flat.names)[flat.codes].reshape(len(lists), -1))
    found = _as_text(replace(flat, starts=np.append(0, lengths.cumsum())))
    return found._replace(coded=found.coded.distinct())


def matched_labels(labels: LabelInput, known: Sequence[str], known_type: str) -> LabelInput:
    """New labels in the spelling and type of the `known` ones, if all are numbers. A file's numbers are text."""
    names = labels.coded.names
    if not names:
        return labels._replace(type=known_type)
    if labels.type == known_type == "str" or not joint_type([(known, known_type), (names, labels.type)]):
        return labels
    if known_type == "int" and not all(isinstance(label, int) for label in typed_labels(names, "int")):
        return labels
    return labels._replace(coded=labels.coded.renamed(own_labels(names, known)), type=known_type)


def indicator_matrix(starts: IntArray, columns: IntArray, width: int, form: str) -> Any:
    """In the `form` that a model was fitted on."""
    if form == "sparse":
        from scipy.sparse import csr_array

        return csr_array((np.ones(len(columns), int), columns, starts), (len(starts) - 1, width)).sorted_indices()
    matrix = np.zeros((len(starts) - 1, width), int)
    matrix[cell_rows(starts), columns] = 1
    return matrix


def _coded(values: list[Any]) -> Coded:
    try:
        return Coded.of(values)
    except TypeError as error:  # such as a dict, which cannot be hashed
        raise BayesmillError(f"a label must be a string or a number ({error})") from None


def _of_matrix(matrix: Any) -> LabelInput:
    """A column's label is its name in a data frame, and otherwise its number."""
    height, width = matrix.shape
    if is_sparse := hasattr(matrix, "tocsr"):
        cells = matrix.tocsr().tocoo()
        rows, columns, values = (array[cells.data != 0] for array in (cells.row, cells.col, cells.data))
    else:
        dense: Array = np.asarray(matrix)
        rows, columns = np.nonzero(dense if dense.dtype.kind in "biuf" else ~_equal(dense, 0))
        values = dense[rows, columns]
    if not (is_one := _equal(values, 1)).all():
        raise BayesmillError(
            f"a table of labels must hold only 0 and 1, but its row {rows[is_one.argmin()]} has "
            f"{values[is_one.argmin() :][:1].tolist()[0]!r}: pick one column, or give a list of labels for each text"
        )
    names: list[Any] = column_names(matrix) or list(range(width))
    if len(set(names)) < width:
        raise BayesmillError("two columns of the labels have the same name: rename one")
    found = _as_text(Coded(names, columns.astype(np.int32), rows.searchsorted(np.arange(height + 1))))
    schema = Schema(label_columns=tuple(found.coded.names), label_matrix="sparse" if is_sparse else "dense")
    return found._replace(schema=schema)


def _equal(values: Array, number: int) -> Array:
    """pandas' NA cannot be compared."""
    if values.dtype.kind in "biuf":
        return np.asarray(values == number)
    return np.asarray(np.vectorize(lambda value: not is_missing(value) and value == number, otypes=[bool])(values))


def _as_text(column: Coded) -> LabelInput:
    check_label_count(column.names)
    values: list[Any] = [value.item() if isinstance(value, np.generic) else value for value in column.names]
    for code, value in enumerate(values):
        if is_missing(value) or value == "":
            position = column.rows[(column.codes == code).argmax()] if len(column.codes) else 0
            raise BayesmillError(f"label {position} is missing: label that text, or leave it out")
    for kind, name, to_text in (
        (str, "str", str.__str__),
        (bool, "bool", str),
        (numbers.Integral, "int", lambda value: str(int(value))),
        (numbers.Real, "float", lambda value: without_point_zero(str(float(value) + 0.0))),
    ):
        if all(isinstance(value, kind) for value in values):
            return LabelInput(replace(column, names=list(map(to_text, values))), name)
    kinds = ", ".join(sorted({type(value).__name__ for value in values}))
    raise BayesmillError(f"labels must be all strings or all numbers, not {kinds}")
