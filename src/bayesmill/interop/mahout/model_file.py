"""naiveBayesModel.bin and its label index.

The file has no magic number: alpha, from Mahout 0.10 on a byte that says whether it is complementary, and then vectors
to the end. They are the sums by column, the sums by label, the normalisers (in 0.9 always, later only if
complementary), and a row for each label.
"""

import math
import struct
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus import storage
from bayesmill.corpus.records.batch import Strings, Vectors, cell_rows
from bayesmill.corpus.sequence_files.writables import INT, Writables
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.records import read_records, write_table
from bayesmill.interop.mahout.vectors import dense_vectors, read_vector_stream, sparse_vectors
from bayesmill.interop.paths import is_folder, parts_of, plain_path
from bayesmill.kernel import Float64Array

MODEL_FILE = "naiveBayesModel.bin"
ALPHA = struct.Struct(">f")
MOST_COLUMNS = 1 << 25
MOST_MASS = 5e11  # that a cell of our counts can hold


@dataclass(frozen=True)
class MahoutModel:
    alpha: float
    size: int  # columns, whether or not training saw them
    rows: Vectors  # each label's summed vectors
    complementary: bool | None  # None in the layout of 0.9, whose models serve both classifiers

    @property
    def label_count(self) -> int:
        return len(self.rows.starts) - 1


def check_size(size: int, source: str) -> None:
    if size > MOST_COLUMNS:
        raise BayesmillError(f"{source}: vectors of {size:,} columns are over the limit of {MOST_COLUMNS:,}")


def model_path(path: str) -> str:
    """The file, given it or the folder that holds it."""
    path = plain_path(path)
    return f"{path.rstrip('/')}/{MODEL_FILE}" if is_folder(path) else path


def read_model(path: str) -> MahoutModel:
    path = model_path(path)
    with storage.explained(path), storage.open_file(path) as file:
        content = file.read()
    alpha = ALPHA.unpack_from(content)[0] if len(content) > ALPHA.size else 0
    if 0 < alpha < math.inf:
        flag = content[ALPHA.size]
        for complementary in (bool(flag), None) if flag <= 1 else (None,):
            if model := _in_layout(content, alpha, complementary):
                check_size(model.size, path)
                return model
    raise BayesmillError(f"{path} is damaged, or is not a model of Mahout 0.7 to 0.13: copy or train it again")


def _in_layout(content: bytes, alpha: float, complementary: bool | None) -> MahoutModel | None:
    read = read_vector_stream(content, ALPHA.size + (complementary is not None))
    first_row = 2 if complementary is False else 3
    if read is None or len(read.sizes) <= first_row:
        return None
    (starts, columns, values), sizes = read
    size, labels = int(sizes[0]), len(sizes) - first_row
    if (sizes[1:first_row] != labels).any() or (sizes[first_row:] != size).any():
        return None
    entries = slice(starts[first_row], None)
    rows = Vectors(starts[first_row:] - starts[first_row], columns[entries], values[entries])
    # The sums are stored as well, and serve as a checksum.
    totals = [values[: starts[1]].sum(), values[starts[1] : starts[2]].sum()]
    in_range = 0 < rows.values.min(initial=math.inf) <= rows.values.max(initial=0) <= MOST_MASS
    distinct = np.diff(np.sort(cell_rows(rows.starts) * size + rows.columns)).all()
    intact = in_range and distinct and np.allclose(totals, rows.values.sum(), 1e-6, 0)
    return MahoutModel(alpha, size, rows, complementary) if intact else None


def write_model(folder: str, model: MahoutModel, normalisers: Float64Array) -> None:
    _, columns, values = model.rows
    seen, places = np.unique(columns, return_inverse=True)
    # Sparse, because Mahout takes the number of entries here for the size of the vocabulary.
    by_column = Vectors(np.array([0, len(seen)]), seen, np.asarray(np.bincount(places, values), np.float64))
    by_label = np.bincount(cell_rows(model.rows.starts), values, model.label_count)
    short_vectors = [by_label] if model.complementary is False else [by_label, normalisers]
    with storage.write_aside(f"{folder}/{MODEL_FILE}") as file:
        file.write(ALPHA.pack(model.alpha) + (b"" if model.complementary is None else bytes([model.complementary])))
        file.write(sparse_vectors(by_column, model.size).raw.data.data)
        file.write(dense_vectors(np.array(short_vectors)).raw.data.data)
        file.write(sparse_vectors(model.rows, model.size).raw.data.data)


def read_index(path: str, count: int, what: str) -> list[str]:
    """A label index or a dictionary, which must number its `count` distinct names from 0."""
    names: list[str] = []
    numbers = [np.empty(0, np.int64)]
    for keys, values, _ in read_records(parts_of(path)):
        names += keys.texts().tolist()
        numbers.append(values.numbers(INT))
    joined = np.concatenate(numbers)
    if len(names) != count:
        raise BayesmillError(
            f"{path} has {len(names):,} {what}, but the model has {count:,}: they are not from one run"
        )
    order = np.argsort(joined)
    if len(set(names)) < count or (joined[order] != np.arange(count)).any():
        raise BayesmillError(f"{path} does not give each of its {what} one number from 0 up: make it again")
    return [names[row] for row in order.tolist()]


def write_index(path: str, labels: list[str], compression: str) -> None:
    numbers = Writables.of_numbers(INT, np.arange(len(labels)))
    write_table(path, Writables.of_texts(Strings.of(labels)), numbers, compression)
