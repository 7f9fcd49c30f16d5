"""Arrow columns as our strings, and back. Their bytes are shared, not copied."""

import numpy as np
import pyarrow as pa

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.cells import as_text
from bayesmill.corpus.records.strings import as_lines, numerals
from bayesmill.kernel import Array, Int64Array

_OFFSETS = {pa.string(): np.int32, pa.binary(): np.int32, pa.large_string(): np.int64, pa.large_binary(): np.int64}


def from_arrow(column: pa.Array | pa.ChunkedArray) -> Strings:
    """Values of any type as text; a null is empty. `pyarrow.compute` is avoided, since importing it takes long."""
    if isinstance(column, pa.ChunkedArray):
        chunks = column.chunks or [pa.nulls(0, column.type)]
        column = chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    if not len(column) or column.null_count == len(column):
        return Strings(np.empty(0, np.uint8), *np.zeros((2, len(column)), np.int64))
    if pa.types.is_dictionary(column.type):
        indices = np.where(_present(column), _values(column.indices), 0)
        strings = from_arrow(column.dictionary).take(indices)
    elif pa.types.is_signed_integer(column.type):
        strings = numerals(_values(column).astype(np.int64))
    elif column.type in _OFFSETS:
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, _OFFSETS[column.type], column.offset + len(column) + 1)[column.offset :]
        strings = Strings(np.frombuffer(data or b"", np.uint8), bounds[:-1], bounds[1:])
    else:
        return Strings.of(map(as_text, column.to_pylist()))
    if column.null_count:
        return Strings(strings.data, strings.starts, np.where(_present(column), strings.ends, strings.starts))
    return strings


def list_items(column: pa.Array | pa.ChunkedArray) -> tuple[Strings, Int64Array] | None:
    """The items of a column of lists as text, and where each list starts. A null list is one empty item.

    None for any other column.
    """
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)) or not len(column):
        return None
    if pa.types.is_nested(column.type.value_type):
        return None
    column = pa.concat_arrays(column.chunks) if isinstance(column, pa.ChunkedArray) else column
    offsets = _values(column.offsets).astype(np.int64)
    items, starts = from_arrow(column.values.slice(offsets[0], offsets[-1] - offsets[0])), offsets - offsets[0]
    is_null = ~_present(column)
    spans = (np.insert(bounds, starts[:-1][is_null], 0) for bounds in (items.starts, items.ends))
    return Strings(items.data, *spans), starts + np.append(0, is_null.cumsum())


def to_arrow(strings: Strings) -> pa.Array:
    lines = as_lines(strings)
    offsets = np.append(lines.starts, len(lines.data)) - np.arange(len(lines) + 1)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.delete(lines.data, lines.ends))]
    return pa.Array.from_buffers(pa.large_string(), len(lines), buffers)


def _values(integers: pa.Array) -> Array:
    return np.frombuffer(integers.buffers()[1], str(integers.type), integers.offset + len(integers))[integers.offset :]


def _present(column: pa.Array) -> Array:
    if not column.null_count:
        return np.ones(len(column), np.bool_)
    bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return bits[column.offset : column.offset + len(column)].astype(np.bool_)
