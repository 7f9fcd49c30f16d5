"""Python's sequences and data frame columns, as batches."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.corpus.records.cells import as_text
from bayesmill.corpus.records.strings import join
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array
from bayesmill.threads import slices

_BATCH_BYTES = 1 << 20
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-4, 1e6  # what the counts' fixed point holds well


@dataclass(frozen=True)
class JoinedColumns:
    """Columns whose cells make each row's text, with spaces between them, as those of a file do."""

    columns: list[Any]

    def strings(self) -> Iterator[Strings]:
        columns = list(map(_cells_as_text, self.columns))
        size = sum(int((column.ends - column.starts + 1).sum()) for column in columns)
        for rows in slices(len(columns[0]), max(1, len(columns[0]) * _BATCH_BYTES // (size + 1))):
            yield join([column.take(rows) for column in columns], b" ")


@dataclass(frozen=True)
class HeldBatch:
    """A batch as a shard."""

    batch: Batch

    @property
    def size(self) -> int:
        return len(self.batch)

    def batches(self, located: bool = False) -> Iterator[Batch]:
        yield self.batch


def text_batches(texts: Any) -> Iterator[Batch]:
    """A missing text is an empty one, as it is in a file."""
    if isinstance(texts, JoinedColumns):
        return map(Batch, texts.strings())
    texts = one_column(texts, "texts")
    return map(Batch, _arrow_strings(texts) or _python_strings(texts))


def labelled_batches(texts: Any, labels: Coded, weights: Array | None) -> Iterator[Batch]:
    done, batches = 0, text_batches(texts)
    if labels.starts is None and 2 * len(labels.names) > labels.size:  # so seldom that the texts can be held
        batches = iter(_unless_swapped(list(batches), labels))
    for batch in batches:
        rows = slice(done, done + len(batch))
        done = rows.stop
        if done > labels.size:
            raise BayesmillError(f"there are more texts than the {labels.size:,} labels: give one for each")
        if weights is None:
            yield Batch(batch.texts, labels.take(rows))
        else:
            kept = weights[rows] > 0  # a document that weighs nothing leaves no trace, not even its words
            own = labels.take(rows).take(kept)
            yield Batch(batch.texts.take(kept), own, weights=weights[rows][kept])
    if done < labels.size:
        raise BayesmillError(f"there are {done:,} texts for {labels.size:,} labels: give one for each")


def _unless_swapped(batches: list[Batch], labels: Coded) -> list[Batch]:
    """Labels repeat more than texts do, and are shorter."""
    texts = {text for batch in batches for text in batch.texts.tolist()} - {""}
    if not texts or 3 * len(texts) > 2 * len(labels.names):
        return batches
    if sum(map(len, texts)) / len(texts) < sum(map(len, labels.names)) / len(labels.names):
        raise BayesmillError(
            f"the texts and labels seem swapped: there are {len(labels.names):,} different labels, such as "
            f"{labels.names[0][:40]!r}, but {len(texts):,} different texts, such as {min(texts)[:40]!r}; "
            "give the texts first"
        )
    return batches


def checked_weights(sample_weight: Any, count: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.array(list(python_values(one_column(sample_weight, "sample_weight"))), np.float64)
    if len(weights) != count:
        raise BayesmillError(f"there are {len(weights):,} sample weights for {count:,} labels: give one for each")
    if not ((weights == 0) | ((weights >= _LEAST_WEIGHT) & (weights <= _MOST_WEIGHT))).all():
        raise BayesmillError(
            f"a sample weight must be 0, or from {_LEAST_WEIGHT:g} to {_MOST_WEIGHT:g}: scale them to a mean of 1"
        )
    return weights


def one_column(values: Any, what: str) -> Any:
    """Iterating over a string or a data frame works, but gives characters or column names."""
    shape = getattr(values, "shape", ())
    if isinstance(values, str | bytes | Mapping) or not (shape or isinstance(values, Iterable)):
        hint = "; for one text there is classify()" if what == "texts" else ""
        raise BayesmillError(f"{what} must be a list or a column, not {type(values).__name__}{hint}")
    if isinstance(values, set | frozenset):
        raise BayesmillError(f"{what} must be a list or a column: a set has no order to match them up by")
    if len(shape) < 2:
        return values
    if shape[1:] != (1,):
        raise BayesmillError(f"{what} must be one column, not a table of shape {shape}: pick the column")
    if isinstance(values, np.ndarray):
        return values[:, 0]
    return values[column_names(values)[0]]


def column_names(table: Any) -> list[Any]:
    """Those of a pandas, Polars or Arrow table; none for anything else."""
    attribute = next((name for name in ("column_names", "columns") if hasattr(type(table), name)), None)
    return list(getattr(table, attribute)) if attribute else []


def is_spark_frame(value: Any) -> bool:
    return type(value).__module__.startswith("pyspark.sql.")


def python_values(column: Any) -> Iterable[Any]:
    method = next((name for name in ("tolist", "to_list", "to_pylist") if hasattr(column, name)), None)
    values: Iterable[Any] = getattr(column, method)() if method else column
    return values


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value)


def _python_strings(texts: Any) -> Iterator[Strings]:
    """Each batch's size tells how many texts the next should take."""
    remaining, done, count = iter(python_values(texts)), 0, 64
    while chunk := list(itertools.islice(remaining, count)):
        try:
            strings = Strings.of_bytes(list(map(str.encode, chunk)))
        except (TypeError, UnicodeEncodeError):
            strings = Strings.of(_checked_text(text, done + row) for row, text in enumerate(chunk))
        yield strings
        done += len(chunk)
        count = max(1, min(8 * count, count * _BATCH_BYTES // (len(strings.data) + 8 * count)))


def _checked_text(text: Any, position: int) -> str:
    if not isinstance(text, str) and not is_missing(text):
        raise BayesmillError(
            f"text {position} is {type(text).__name__}, not str: give the texts before the labels, and as strings"
        )
    return text if isinstance(text, str) else ""


def _cells_as_text(column: Any) -> Strings:
    if (arrow := _arrow_column(column)) is None:
        return Strings.of("" if is_missing(cell) else as_text(cell) for cell in python_values(column))
    return _from_arrow(arrow)


def _arrow_strings(texts: Any) -> Iterator[Strings] | None:
    """The buffers of an Arrow, Polars or pandas column of strings, with no Python object for each text."""
    if (column := _arrow_column(texts)) is None:
        return None
    step = max(1, len(column) * _BATCH_BYTES // (column.nbytes + 1))
    return (_from_arrow(column.slice(first, step)) for first in range(0, len(column), step))


def _arrow_column(texts: Any) -> Any:
    """None unless Arrow holds the column, as strings."""
    if not (hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")):
        return None
    if str(getattr(texts, "dtype", "")) == "object":
        return None
    import pyarrow as pa

    column = pa.chunked_array([texts] if isinstance(texts, pa.Array) else texts)
    return column if column.type in (pa.string(), pa.large_string(), pa.string_view()) else None


def _from_arrow(column: Any) -> Strings:
    import pyarrow as pa

    from bayesmill.corpus.records.arrow import from_arrow

    return from_arrow(column.cast(pa.large_string()) if column.type == pa.string_view() else column)
