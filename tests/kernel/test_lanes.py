import numpy as np

from bayesmill.kernel import kernel
from bayesmill.kernel.lanes import (
    LANES,
    WIDE,
    exp,
    greatest,
    lane,
    lanes,
    load,
    load_wide,
    log,
    maximum,
    repeated,
    store,
    total,
    where_positive,
)


@kernel
def work(values, out):
    for at in range(0, len(values), LANES):
        x = load(values, at)
        store(out[0], at, log(x))
        store(out[1], at, where_positive(2 - x, 2 - x) * lanes(1, 2, 3, 4) + 1 / x)
        store(out[2], at, lanes(total(x), lane(x, 3), lane(x, 0), 0))


def test_lanes_agree_with_numpy():
    values = np.exp(np.random.default_rng(0).normal(0, 8, 4000)).astype(np.float32)
    values[:4] = 1, 2, 0.5**0.5, 1 + 1e-6
    out, x = np.empty((3, len(values)), np.float32), values.astype(float).reshape(-1, LANES)
    work(values, out)
    np.testing.assert_allclose(out[0], np.log(x).ravel(), rtol=1e-6)
    np.testing.assert_allclose(out[1], ((2 - x).clip(0) * [1, 2, 3, 4] + 1 / x).ravel(), rtol=1e-6)
    np.testing.assert_allclose(out[2], np.c_[x.sum(axis=1), x[:, 3], x[:, 0], 0 * x[:, 0]].ravel(), rtol=1e-6)


@kernel
def work_wide(values, whole, out):
    for at in range(0, len(values), WIDE):
        x, n = load_wide(values, at), load_wide(whole, at)
        store(out[0], at, exp(x))
        store(out[1], at, maximum(x, n))
        store(out[2], at, repeated(greatest(n)))


def test_wide_lanes_agree_with_numpy():
    random = np.random.default_rng(0)
    values, whole = random.uniform(-87, 0, 4000), random.integers(-(2**15), 2**15, 4000, np.int16)
    values[:2], out = (0, -1e30), np.empty((3, len(values)), np.float32)
    work_wide(values, whole, out)
    np.testing.assert_allclose(out[0], np.exp(values.clip(-87)), rtol=2e-5)
    assert out[1].tolist() == np.maximum(values.astype(np.float32), whole).tolist()
    assert out[2].tolist() == whole.reshape(-1, WIDE).max(axis=1).repeat(WIDE).tolist()
