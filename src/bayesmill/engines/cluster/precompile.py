"""Tries a job on a few batches here before it is submitted, which compiles the kernels that its tasks will load.

The trial is a process of its own because it compiles for any node's processor, not for this machine's.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from bayesmill.corpus import Shard
from bayesmill.corpus.records.batch import Batch
from bayesmill.engines.cluster.counting import reduce_counts
from bayesmill.engines.cluster.staging import local_cache
from bayesmill.engines.cluster.work import Job, Task, tallied
from bayesmill.errors import BayesmillError
from bayesmill.kernel.cache import cache_folders, used_entries
from bayesmill.kernel.toolchain import CODE_VARIABLES, GENERIC_CPU
from bayesmill.progress import note

TASK_ENVIRONMENT = {
    "NUMBA_CPU_NAME": GENERIC_CPU,  # it names no architecture, since with --cluster-python the nodes' may not be ours
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # YARN limits virtual memory too
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own reserves a gigabyte of it
}
# A task's JVM would reserve 1,264 MB of virtual memory for classes and their code.
SMALL_JVM = "-XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=64m"
SAMPLE_BYTES = 1 << 20  # enough to make a table of counts grow, which takes a kernel too
_QUIET_SECONDS = 5
_SHIPPED = {path.name for folder in cache_folders() for path in folder.glob("*.kernel")}


def precompile(job: Job, shards: Iterable[Shard]) -> list[Path]:
    """Run `job` on the start of the largest of `shards` of each kind, and return the files of the kernels it used."""
    samples = list({type(shard): shard for shard in sorted(shards, key=lambda shard: shard.size)}.values())
    kernels = local_cache() / "kernels"
    inherited = {name: value for name, value in os.environ.items() if name not in CODE_VARIABLES}  # tasks lack them
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=inherited | TASK_ENVIRONMENT | {"NUMBA_CACHE_DIR": str(kernels), "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    ) as process:
        reminder = threading.Timer(_QUIET_SECONDS, note, ["Compiling for the cluster's nodes; this happens once."])
        reminder.start()
        try:
            reply, _ = process.communicate(pickle.dumps((job, samples), pickle.HIGHEST_PROTOCOL))
        except BaseException:
            process.kill()
            raise
        finally:
            reminder.cancel()
    if not reply:
        raise BayesmillError(f"a trial of the job on this machine ended with status {process.returncode}")
    outcome = pickle.loads(reply)
    if isinstance(outcome, BayesmillError):
        raise outcome
    return [path for name in outcome if (path := kernels / name).exists()]


def compiled_kernels() -> int:
    """In a task: how many of the kernels that it has used were not in its pack."""
    return len(used_entries - _SHIPPED)


def _run_trial(job: Job, samples: list[Shard]) -> set[str] | BayesmillError:
    batches = (batch for shard in samples for batch in _start_of(shard, job.located))
    try:
        records = list(job.work.map(tallied(batches, defaultdict(int)), Task()))
        if job.reducers:
            list(reduce_counts(records))
    except BayesmillError as error:
        return error
    return used_entries


def _start_of(shard: Shard, located: bool) -> Iterator[Batch]:
    size = 0
    for batch in shard.batches(located):
        yield batch
        if (size := size + batch.texts.data.nbytes) >= SAMPLE_BYTES:
            return


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_run_trial(*pickle.load(sys.stdin.buffer))))
