"""Arguments and results cross into machine code unchanged. Each kernel's own Python is the oracle."""

from typing import NamedTuple

import numpy as np
import pytest

from bayesmill.kernel import bind, kernel


class Weighed(NamedTuple):
    values: np.ndarray
    factor: float


@kernel
def same(value):
    return value


@kernel
def mixed(small, large, truth, fraction):
    return small, large, truth, fraction


@kernel
def weighed_sum(weighed, others, offset):
    total = 0.0 if offset is None else offset
    for row in range(len(weighed.values)):
        for column in range(weighed.values.shape[1]):
            total += weighed.values[row, column] * weighed.factor * (row + 1) + others[1][column]
    return total


@pytest.mark.parametrize("value", [-(2**63), 0.1, True, None, np.uint64(2**64 - 1), np.int32(-5), np.float32(0.1)])
def test_a_number_comes_back(value):
    assert same(value) == value


def test_results_of_different_sizes_come_back():
    assert mixed(np.uint8(200), -7, False, 2.5) == (200, -7, False, 2.5)


@pytest.mark.parametrize("view", [np.asarray, np.transpose, lambda a: a[::-2, 1:], lambda a: a[:0]])
@pytest.mark.parametrize("offset", [None, 3.0])
def test_arrays_are_read_through_their_strides(view, offset):
    arguments = Weighed(view(np.arange(12).reshape(3, 4)), 0.5), (np.ones(1), np.frombuffer(b"abcd", np.uint8)), offset
    assert weighed_sum(*arguments) == weighed_sum.__wrapped__(*arguments)


def test_a_bound_kernel_keeps_its_arrays_and_sees_them_change():
    values = np.ones((1, 2))
    call = bind(weighed_sum, Weighed(values, 2.0), (np.ones(1), np.full(2, 10.0)), None)
    assert call() == 24
    values[0, 0] = 5
    assert call() == 32
