"""The limits that a container, systemd or a batch scheduler puts on this process, through Linux's cgroup v1 or v2.

A limit on any cgroup above ours binds us too. The libraries that read these files look only at the top of the tree,
and are slow to import.
"""

import functools
import math
import os
import re
from pathlib import Path, PurePosixPath

_ROOT = Path("/")
# The process's cgroup in one hierarchy, whose list of controllers is empty in v2.
_MEMBERSHIP = re.compile(r"^\d+:([^:\n]*):(.*)", re.MULTILINE)
# The cgroup that is mounted, where, the version, and the options, which in v1 name the controllers.
_MOUNT = re.compile(r"^\S+ \S+ \S+ (\S+) (\S+) .* - cgroup(2?) \S* (\S+)", re.MULTILINE)
# In memory.stat, what the system cannot drop as it does the cache of files.
_RESIDENT_V1, _RESIDENT_V2 = ("total_rss", "total_shmem"), ("anon", "shmem")


@functools.cache
def cpu_quota(root: Path = _ROOT) -> float:
    """How many cores' worth of time the process may use. Infinite where there is no limit."""
    cores = math.inf
    for folder in _folders("cpu", root):
        files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"  # the first in v2, the others in v1
        match [word for name in files for word in _read(folder / name).split()]:
            case [quota, period] if quota.isdecimal():  # not "max" or -1
                cores = min(cores, int(quota) / int(period))
    return cores


def memory_left(root: Path = _ROOT) -> float:
    """How many more bytes the process may take, beside the others in its cgroups. Infinite where there is no limit."""
    left = math.inf
    for folder in _folders("memory", root):
        stat = dict(re.findall(r"^(\w+) (\d+)$", _read(folder / "memory.stat"), re.MULTILINE))
        used = sum(int(stat.get(name, 0)) for name in (_RESIDENT_V2 if "anon" in stat else _RESIDENT_V1))
        limits = [_read(folder / name).strip() for name in ("memory.max", "memory.limit_in_bytes")]
        limits.append(stat.get("hierarchical_memory_limit", ""))  # v1 tells of cgroups above those that are mounted
        left = min([left, *(max(int(limit) - used, 0) for limit in limits if limit.isdecimal())])
    return left


@functools.cache
def _folders(controller: str, root: Path) -> list[Path]:
    """Of the process's cgroup, and of each above it that is mounted."""
    folders: list[Path] = []
    memberships = _MEMBERSHIP.findall(_read(root / "proc/self/cgroup"))
    paths = {name: PurePosixPath(path) for names, path in memberships for name in names.split(",")}
    for top, mount_point, is_v2, options in _MOUNT.findall(_read(root / "proc/self/mountinfo")):
        path = paths.get("" if is_v2 else controller)
        if path and (is_v2 or controller in options.split(",")) and path.is_relative_to(_unescaped(top)):
            below = path.relative_to(_unescaped(top))
            if ".." not in below.parts:  # as for a process outside its cgroup namespace
                folders += (root / _unescaped(mount_point).lstrip("/") / each for each in (below, *below.parents))
    return folders


def _unescaped(path: str) -> str:
    """The list of mounts has spaces and backslashes in octal."""
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), path)


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:  # another system, the other version, or a controller that is off
        return ""
