"""The hash table that counting adds into, and the kernels that fill it and turn it into sorted arrays.

A cell is four words, whether it waits to be added or sits in a table: half a cache line, with no pointer to chase.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.strings import COPY_PADDING, copy_string
from bayesmill.counts.matrix import CountMatrix
from bayesmill.features import Bags
from bayesmill.kernel import (
    Array,
    Float64Array,
    Int32Array,
    Int64Array,
    IntArray,
    UInt8Array,
    UInt32Array,
    UInt64Array,
    inline,
    kernel,
    prefetch,
)
from bayesmill.text import Tokens
from bayesmill.text.keys import GOLDEN

KEY = 0
MASS = 1  # summed weight, in fixed point
TALLY = 2  # documents << LABEL_BITS | label; 0 in an empty slot
NAME = 3  # start << LENGTH_BITS | length, of the feature's text

CELL_BYTES = 32
LABEL_BITS = np.uint64(24)
LABEL_MASK = np.uint64((1 << 24) - 1)
LENGTH_BITS = np.uint64(30)
LENGTH_MASK = np.uint64((1 << 30) - 1)
_ONE = np.uint64(1)
_AHEAD = 64  # memory is slow to answer but takes many questions at once


class CountArrays(NamedTuple):
    """The arrays of Counts, for kernels."""

    keys: UInt64Array
    starts: Int64Array
    classes: Int32Array
    mass: Int64Array
    documents: Int64Array
    names: UInt8Array
    name_starts: Int64Array
    name_ends: Int64Array

    @property
    def nbytes(self) -> int:
        arrays: tuple[Array, ...] = self
        return sum(array.nbytes for array in arrays)

    def strings(self) -> Strings:
        return Strings(self.names, self.name_starts, self.name_ends)

    def matrix(self, totals: Int64Array) -> CountMatrix:
        """`totals` has the columns' documents, then their weights."""
        return CountMatrix(self.starts, self.classes, self.mass, self.documents, totals[0], totals[1])

    @classmethod
    def of_size(cls, features: int, cells: int, name_bytes: int) -> Self:
        return cls(
            keys=np.empty(features, np.uint64),
            starts=np.empty(features + 1, np.int64),
            classes=np.empty(cells, np.int32),
            mass=np.empty(cells, np.int64),
            documents=np.empty(cells, np.int64),
            names=np.empty(name_bytes, np.uint8),
            name_starts=np.empty(features, np.int64),
            name_ends=np.empty(features, np.int64),
        )

    def rows(self, first: int, end: int) -> Self:
        """A view of these features. Its cells and names stay where they are."""
        own = slice(first, end)
        starts, name_starts, name_ends = self.starts[first : end + 1], self.name_starts[own], self.name_ends[own]
        return self._replace(keys=self.keys[own], starts=starts, name_starts=name_starts, name_ends=name_ends)

    def cut(self, features: int, cells: int, name_bytes: int) -> Self:
        sizes = features, features + 1, cells, cells, cells, name_bytes, features, features
        arrays: tuple[Array, ...] = self
        return type(self)(*(array[:size] for array, size in zip(arrays, sizes, strict=True)))


class Postings(NamedTuple):
    """Posting p adds the bag of a document to a column, some number of times."""

    documents: Int64Array  # rising
    columns: Int64Array
    times: Int64Array

    def take(self, rows: slice) -> Self:
        return type(self)(self.documents[rows], self.columns[rows], self.times[rows])


def new_cells(count: int) -> UInt64Array:
    return np.empty((count, 4), np.uint64)


@kernel
def stage_bags(
    tokens: Tokens,
    bags: Bags,
    postings: Postings,
    scales: Float64Array,
    shift: int,
    out: UInt64Array,
    bounds: Int64Array,
) -> None:
    """Write a cell for each entry, grouped by its key's top bits. Group g ends at `bounds[g]`, which starts as 0."""
    top = np.uint64(shift)
    for document in postings.documents:
        for entry in range(np.uint64(bags.starts[document]), np.uint64(bags.starts[document + 1])):
            bounds[bags.keys[entry] >> top] += 1
    _to_starts(bounds)
    for posting in range(len(postings.documents)):
        document, times = postings.documents[posting], np.uint64(postings.times[posting])
        tally, scale = times << LABEL_BITS | np.uint64(postings.columns[posting]), scales[document]
        for entry in range(np.uint64(bags.starts[document]), np.uint64(bags.starts[document + 1])):
            key, first = bags.keys[entry], np.uint64(bags.first[entry])
            start, end = np.uint64(tokens.starts[first]), np.uint64(tokens.starts[first + bags.order[entry]])
            mass = np.uint64(np.int64(bags.values[entry] * scale + 0.5)) * times
            _put(out, bounds[key >> top], key, mass, tally, start << LENGTH_BITS | end - start - _ONE)
            bounds[key >> top] += 1


@kernel
def add_staged(
    cells: UInt64Array, their_names: UInt8Array, table: UInt64Array, names: UInt8Array, used: Int64Array
) -> tuple[int, int]:
    """Add cells until the table or its names are full. Returns the range of `cells` that then holds those left.

    `used` has the number of cells in the table, the bytes of their names, and the most cells that it may hold.
    """
    left = _add_at_home(cells, table)
    return _add_cells(cells[:left], their_names, table, names, used), left


@inline
def _add_at_home(cells: UInt64Array, table: UInt64Array) -> int:
    """Add the cells that the table has in the first cache line it tries. Returns how many are left, at the front.

    That is most of them, and with no branch to mispredict, the trips to memory all overlap.
    """
    mask, size, left = np.uint64(len(table) - 1), np.uint64(len(cells)), np.uint64(0)
    for item in range(size):
        coming = min(item + np.uint64(_AHEAD), size - _ONE)
        prefetch(table, 4 * np.int64(_slot(cells[coming, KEY], cells[coming, TALLY]) & mask))
        key, mass, tally, name = cells[item, KEY], cells[item, MASS], cells[item, TALLY], cells[item, NAME]
        slot = _slot(key, tally) & mask
        slot += np.uint64(table[slot + _ONE, KEY] == key)
        is_found = np.uint64(_holds(table, slot, key, tally) & (table[slot, TALLY] != 0))
        table[slot, MASS] += mass * is_found
        table[slot, TALLY] += (tally & ~LABEL_MASK) * is_found
        _put(cells, left, key, mass, tally, name)
        left += _ONE - is_found
    return int(np.int64(left))


@inline
def _add_cells(
    cells: UInt64Array, their_names: UInt8Array, table: UInt64Array, names: UInt8Array, used: Int64Array
) -> int:
    """Returns how many went in."""
    mask, count, filled, room = np.uint64(len(table) - 1), used[0], used[1], used[2]
    for coming in range(np.uint64(len(cells) + _AHEAD)):
        if coming < len(cells):
            home = 4 * np.int64(_slot(cells[coming, KEY], cells[coming, TALLY]) & mask)
            prefetch(table, home)
            prefetch(table, home + 8)
        if coming < _AHEAD:
            continue
        item = np.uint64(coming) - np.uint64(_AHEAD)
        key, tally = cells[item, KEY], cells[item, TALLY]
        slot = _slot(key, tally) & mask
        while table[slot, TALLY] and not _holds(table, slot, key, tally):
            slot = (slot + _ONE) & mask
        if table[slot, TALLY]:
            table[slot, MASS] += cells[item, MASS]
            table[slot, TALLY] += tally & ~LABEL_MASK
            continue
        length = np.int64(cells[item, NAME] & LENGTH_MASK)
        if count == room or filled + length + COPY_PADDING > len(names):
            used[0], used[1] = count, filled
            return int(np.int64(item))
        _put(table, slot, key, cells[item, MASS], tally, np.uint64(filled) << LENGTH_BITS | np.uint64(length))
        _copy_name(their_names, cells[item, NAME], names, filled)
        count, filled = count + 1, filled + length
    used[0], used[1] = count, filled
    return len(cells)


@kernel
def rehash(old: UInt64Array, new: UInt64Array) -> None:
    mask = np.uint64(len(new) - 1)
    for item in range(len(old)):
        if old[item, TALLY]:
            slot = _slot(old[item, KEY], old[item, TALLY]) & mask
            while new[slot, TALLY]:
                slot = (slot + _ONE) & mask
            _move(old, item, new, slot)


@kernel
def sort_cells(
    table: UInt64Array,
    labels: Int64Array,
    skipped_bits: int,
    bits: int,
    spare: UInt64Array,
    by_label: UInt32Array,
    by_key: UInt32Array,
) -> tuple[int, int]:
    """Leave the cells at the front of the table, relabelled and sorted by key and label, in linear time.

    Two stable counting sorts, by label and then by `bits` bits of the key, leave an insertion sort little to do.
    Returns the number of distinct keys and the length of their names.
    """
    left, right = np.uint64(skipped_bits), np.uint64(64 - bits)
    count = np.uint64(0)
    for item in range(len(table)):  # no branch: whether a slot is empty is a coin toss
        occupied = np.uint64(table[item, TALLY] != 0)
        _move(table, item, table, count)
        count += occupied
    for item in range(count):
        label = np.uint64(labels[table[item, TALLY] & LABEL_MASK])
        table[item, TALLY] = table[item, TALLY] & ~LABEL_MASK | label
        by_label[label] += 1
        by_key[table[item, KEY] << left >> right] += 1
    _to_starts(by_label)
    _to_starts(by_key)
    for item in range(count):
        label = table[item, TALLY] & LABEL_MASK
        _move(table, item, spare, by_label[label])
        by_label[label] += 1
    for item in range(count):
        bucket = spare[item, KEY] << left >> right
        _move(spare, item, table, by_key[bucket])
        by_key[bucket] += 1
    for item in range(1, np.int64(count)):
        if table[item, KEY] < table[item - 1, KEY]:
            _move(table, item, spare, 0)
            place = item
            while place > 0 and table[place - 1, KEY] > spare[0, KEY]:
                _move(table, place - 1, table, place)
                place -= 1
            _move(spare, 0, table, place)
    features = name_bytes = 0
    for item in range(np.int64(count)):
        is_first = (item == 0) | (table[item, KEY] != table[max(item - 1, 0), KEY])
        features += is_first
        name_bytes += is_first * np.int64(table[item, NAME] & LENGTH_MASK)
    return features, name_bytes


@kernel
def emit_cells(cells: UInt64Array, names: UInt8Array, out: CountArrays, row: int, cell: int, byte: int) -> None:
    """Copy sorted cells into columns, from the given places on."""
    for item in range(len(cells)):
        prefetch(names, np.int64(cells[min(item + _AHEAD, len(cells) - 1), NAME] >> LENGTH_BITS))
        if item == 0 or cells[item, KEY] != cells[item - 1, KEY]:
            out.keys[row], out.starts[row], out.name_starts[row] = cells[item, KEY], cell + item, byte
            byte = _copy_name(names, cells[item, NAME], out.names, byte)
            out.name_ends[row] = byte
            row += 1
        out.classes[cell + item] = cells[item, TALLY] & LABEL_MASK
        out.documents[cell + item] = cells[item, TALLY] >> LABEL_BITS
        out.mass[cell + item] = cells[item, MASS]


@inline
def _slot(key: Any, tally: Any) -> Any:
    """The first slot of a cache line, by the key's low bits: the top ones are the same throughout a table."""
    return (key + (tally & LABEL_MASK) * GOLDEN) << _ONE


@inline
def _holds(table: UInt64Array, slot: Any, key: Any, tally: Any) -> Any:
    return (table[slot, KEY] ^ key) | (table[slot, TALLY] ^ tally) & LABEL_MASK == 0


@inline
def _put(cells: UInt64Array, item: Any, key: Any, mass: Any, tally: Any, name: Any) -> None:
    at = np.uint64(item)
    cells[at, KEY], cells[at, MASS], cells[at, TALLY], cells[at, NAME] = key, mass, tally, name


@inline
def _move(source: UInt64Array, item: Any, target: UInt64Array, place: Any) -> None:
    at = np.uint64(item)
    _put(target, place, source[at, KEY], source[at, MASS], source[at, TALLY], source[at, NAME])


@inline
def _to_starts(sizes: IntArray) -> None:
    total = 0
    for group in range(len(sizes)):
        sizes[group], total = total, total + sizes[group]


@inline
def _copy_name(source: UInt8Array, name: Any, target: UInt8Array, at: int) -> int:
    return copy_string(source, np.int64(name >> LENGTH_BITS), np.int64(name & LENGTH_MASK), target, at)
