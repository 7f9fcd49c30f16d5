"""The files are laid out as Linux lays them out for each kind of container."""

import math
import os
from functools import partial

import pytest

from bayesmill import cgroups, threads
from bayesmill.counts import memory
from bayesmill.errors import BayesmillError

MB = 1 << 20
V1_UNLIMITED = 9223372036854771712
DISK = "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
V2_MOUNT = "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"


def v1_mounts(top):
    return "".join(
        f"31 22 0:27 {top} /sys/fs/cgroup/{names} ro,nosuid master:11 - cgroup cgroup rw,{names}\n"
        for names in ("cpuset", "cpu,cpuacct", "memory")
    )


def v1(path, quota=-1, limit=V1_UNLIMITED, used=0, inherited=V1_UNLIMITED):
    stat = f"cache {900 * MB}\nrss 0\nhierarchical_memory_limit {min(limit, inherited)}\ntotal_rss {used}\n"
    return {
        f"cpu,cpuacct/{path}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{path}/cpu.cfs_period_us": 100_000,
        f"memory/{path}/memory.limit_in_bytes": limit,
        f"memory/{path}/memory.stat": stat + "total_shmem 0",
    }


def v2(path, quota="max", limit="max", used=0):
    stat = f"anon {used // 2}\nfile {900 * MB}\nshmem {used // 2}"
    return {f"{path}/cpu.max": f"{quota} 100000", f"{path}/memory.max": limit, f"{path}/memory.stat": stat}


def write_tree(root, membership, mounts, files):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    for name, content in (files | {"proc/self/cgroup": membership, "proc/self/mountinfo": DISK + mounts}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(f"{content}\n".encode())


CASES = {
    "v2 in a namespace": ("0::/", V2_MOUNT, v2(".", 200_000, 512 * MB, 12 * MB), 2, 500 * MB),
    "v2 without limits": ("0::/user.slice", V2_MOUNT, v2("user.slice"), math.inf, math.inf),
    "v2, limited above": (
        "0::/pods/pod/app",
        V2_MOUNT,
        v2("pods", 800_000) | v2("pods/pod", 150_000, 512 * MB, 112 * MB) | v2("pods/pod/app") | v2("other", 1000, MB),
        1.5,
        400 * MB,
    ),
    "v2, with a neighbour that has filled the cgroup above": (
        "0::/job/step",
        V2_MOUNT,
        v2("job", 400_000, 1024 * MB, 1000 * MB) | v2("job/step", 50_000, 512 * MB, 12 * MB),
        0.5,
        24 * MB,
    ),
    "v2, outside the namespace": ("0::/../other", V2_MOUNT, v2(".", 100_000, MB), math.inf, math.inf),
    "v1 in Docker": (
        "5:cpuset:/docker/1f\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f",
        v1_mounts("/docker/1f"),
        v1(".", 200_000, 512 * MB, 12 * MB),
        2,
        500 * MB,
    ),
    "v1, limited above what is mounted": (
        "4:cpu,cpuacct:/my task/app\n3:memory:/my task/app",
        v1_mounts(r"/my\040task/app"),
        v1(".", used=12 * MB, inherited=512 * MB),
        math.inf,
        500 * MB,
    ),
    "v1 beside an empty v2, with another cgroup for each controller": (
        "4:cpu,cpuacct:/yarn/task\n3:memory:/system\n1:name=systemd:/other\n0::/other",
        v1_mounts("/") + V2_MOUNT.replace("/cgroup ", "/cgroup/unified "),
        v1(".") | v1("yarn", 300_000, MB) | v1("yarn/task") | v1("system", 100_000, 512 * MB),
        3,
        512 * MB,
    ),
    "nothing mounted": ("0::/", "", {}, math.inf, math.inf),
}


@pytest.mark.parametrize(("membership", "mounts", "files", "cores", "left"), CASES.values(), ids=CASES)
def test_the_tightest_limit_counts(tmp_path, membership, mounts, files, cores, left):
    write_tree(tmp_path, membership, mounts, files)
    assert (cgroups.cpu_quota(tmp_path), cgroups.memory_left(tmp_path)) == (cores, left)


def test_a_system_without_cgroups_has_no_limits(tmp_path):
    assert (cgroups.cpu_quota(tmp_path), cgroups.memory_left(tmp_path)) == (math.inf, math.inf)


@pytest.mark.parametrize(("quota", "count"), [(10_000, 1), (200_000, 2), (250_000, 3), (9_900_000, 64), ("max", 64)])
def test_a_pod_on_a_large_host_has_a_thread_for_each_core_of_its_quota(tmp_path, monkeypatch, quota, count):
    write_tree(tmp_path, "0::/", V2_MOUNT, v2(".", quota))
    monkeypatch.setattr(threads, "cpu_quota", partial(cgroups.cpu_quota, tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    assert threads.core_count() == count


def test_work_that_would_pass_the_limit_is_refused(tmp_path, monkeypatch):
    write_tree(tmp_path, "0::/", V2_MOUNT, v2(".", limit=512 * MB, used=400 * MB))
    monkeypatch.setattr(memory, "memory_left", partial(cgroups.memory_left, tmp_path))
    memory.require_memory(112 * MB, "too large")
    with pytest.raises(BayesmillError, match="too large"):
        memory.require_memory(113 * MB, "too large")
