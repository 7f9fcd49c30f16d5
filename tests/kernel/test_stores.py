"""A kernel is refused a read-only array exactly where it may write to it, however it gets there."""

import mmap
from typing import NamedTuple

import numpy as np
import pytest
from llvmlite import binding as llvm

from bayesmill.kernel import add_doubles, bind, kernel, load_word, prefetch, store_word
from bayesmill.kernel.lanes import load_wide, store
from bayesmill.kernel.stores import stored_parameters


class Pair(NamedTuple):
    source: np.ndarray
    target: np.ndarray


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def by_loop(source, target):
    for at in range(len(source)):
        target[at] = source[at]


@kernel
def by_view(source, target):
    by_loop(source[8:], target[8:])


@kernel
def by_fill(source, target):
    target[:] = source[0]


@kernel
def by_tuple(source, target):
    pair = Pair(source, target)
    pair.target[int(pair.source[0])] += 1


@kernel
def by_condition(source, target):
    for at in range(len(source)):
        if source[at] > 0:
            target[at] = 1


@kernel
def by_word(source, target):
    prefetch(source, 8)
    store_word(target, 0, load_word(source, 0))


@kernel
def by_vector(source, target):
    store(target, 0, load_wide(source, 0))


@kernel
def by_doubles(source, target):
    add_doubles(target, 0, source, 0, 1.0)


@kernel
def either(pairs, first):
    pair = pairs[0] if first else pairs[1]
    by_loop(pair.source, pair.target)


@pytest.mark.parametrize(
    ("copy", "dtype", "step"),
    [
        *[(copy, np.int32, step) for copy in (by_loop, by_view, by_fill, by_tuple, by_condition) for step in (1, 2)],
        (by_word, np.uint8, 1),
        (by_vector, np.float32, 1),
        (by_doubles, np.float64, 1),
    ],
)
def test_only_the_target_must_be_writable(copy, dtype, step):
    source, target = read_only(np.ones(64, dtype)[::step]), np.zeros(64, dtype)[::step]
    with pytest.raises(ValueError, match=rf"{copy.__name__} writes to arguments\[1\], which is read-only"):
        copy(source, read_only(target))
    assert not target.any()
    copy(source, target)
    assert target.any()


def test_fields_are_told_apart_and_named():
    left, right = Pair(read_only(np.ones(3)), np.zeros(3)), Pair(np.full(3, 2.0), np.zeros(3))
    either((left, right), True)
    assert left.target.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match=r"arguments\[0\]\[1\]\.target,"):
        either((left, Pair(right.source, read_only(right.target))), False)


def test_bytes_and_mapped_files_are_safe(tmp_path):
    (tmp_path / "file").write_bytes(content := bytes(8))
    with (tmp_path / "file").open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    for buffer in content, mapped:
        with pytest.raises(ValueError, match="read-only"):
            by_word(np.ones(8, np.uint8), np.frombuffer(buffer, np.uint8))
        assert not any(buffer[:])


def test_a_bound_call_checks_each_time():
    call = bind(by_loop, np.ones(3), target := np.zeros(3))
    call()
    target.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        call()


def test_a_gather_only_reads_and_one_read_only_parameter_says_nothing_of_the_others():
    module = llvm.parse_assembly("""
        declare <2 x i64> @llvm.masked.gather.v2i64.v2p0(<2 x ptr>, <2 x i1>, <2 x i64>)
        define void @gather(ptr readonly %source, ptr %target, <2 x i1> %mask) {
            %places = getelementptr i32, ptr %source, <2 x i64> <i64 0, i64 5>
            %found = call <2 x i64> @llvm.masked.gather.v2i64.v2p0(<2 x ptr> %places, <2 x i1> %mask, <2 x i64> poison)
            store <2 x i64> %found, ptr %target
            ret void
        }
    """)
    assert stored_parameters(module.get_function("gather")) == {1}


def test_calls_that_were_not_inlined_are_followed_and_the_unknown_is_suspected():
    module = llvm.parse_assembly("""
        declare void @unknown(ptr)
        declare void @reader(ptr) memory(argmem: read)
        declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        define void @copy(ptr %source, ptr %target) {
            call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 8, i1 false)
            ret void
        }
        define void @caller(ptr %target, ptr %source, ptr %passed, ptr %read, ptr %escaped) {
            call void @copy(ptr %source, ptr %target)
            call void @unknown(ptr %passed)
            call void @reader(ptr %read)
            %slot = alloca ptr
            store ptr %escaped, ptr %slot
            ret void
        }
    """)
    assert stored_parameters(module.get_function("caller")) == {0, 2, 4}
