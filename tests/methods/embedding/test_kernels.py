"""The neighbour search and the sparse product, against dense NumPy."""

import numpy as np
import pytest

from bayesmill.methods.embedding.borrowing import LentMatrix, borrow
from bayesmill.methods.embedding.neighbours import Links, _select


def by_rows(matrix):
    rows, columns = np.nonzero(matrix)
    return rows.searchsorted(np.arange(len(matrix) + 1)), columns.astype(np.int32), matrix[rows, columns]


def dense(starts, columns, values, width):
    matrix = np.zeros((len(starts) - 1, width))
    matrix[np.repeat(np.arange(len(matrix)), np.diff(starts)), columns[: starts[-1]]] = values[: starts[-1]]
    return matrix


@pytest.mark.parametrize(("width", "most", "least"), [(1, 1, 0.1), (64, 3, 0.0), (300, 8, 0.5), (300, 300, 0.9)])
def test_the_nearest_lenders_are_selected(width, most, least):
    random = np.random.default_rng(width)
    cosines, own = random.uniform(-1, 1, (50, width)).astype(np.float32), random.integers(-width, width, 50).clip(-1)
    expected = cosines.copy()
    expected[own >= 0, own[own >= 0]] = 1
    expected[(expected < least) | (expected < np.sort(expected)[:, [-most]])] = 0
    links = Links(np.zeros(51, np.int64), np.empty(50 * most, np.int32), np.empty(50 * most, np.float32))
    _select(cosines, own, least, most, links)
    np.testing.assert_array_equal(dense(*links, width), expected)


@pytest.mark.parametrize(("classes", "density"), [(1, 0.5), (4, 0.5), (200, 0.005), (200, 0.2)])
def test_borrowing_is_a_matrix_product(classes, density):
    random = np.random.default_rng(classes)
    similarities = (random.random((40, 30)) * (random.random((40, 30)) < 0.2)).astype(np.float32)
    table = random.random((30, classes)) * (random.random((30, classes)) < density)
    lent = LentMatrix(*by_rows(table), np.nonzero(table)[0].astype(np.int32))
    cells = borrow(Links(*by_rows(similarities)), lent, classes)
    starts, columns, values = by_rows(similarities @ table)
    assert (cells.starts.tolist(), cells.classes.tolist()) == (starts.tolist(), columns.tolist())
    np.testing.assert_allclose(cells.values, values)
    greatest = (similarities[:, :, None] * table).argmax(axis=1)
    assert cells.lenders.tolist() == greatest[cells.for_cells(np.arange(40)), cells.classes].tolist()
