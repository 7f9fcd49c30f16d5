"""`--engine spark`: tasks open their own shards, so that no text passes through the JVM."""

import functools
import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.accumulators import AddingAccumulatorParam

from bayesmill.corpus import Corpus, Shard, storage
from bayesmill.corpus.storage.hadoop_site import default_file_system
from bayesmill.engines.cluster.engine import ClusterEngine
from bayesmill.engines.cluster.inputs import TASK_BYTES, grouped, is_remote, paths_of, reachable_shards, read_all
from bayesmill.engines.cluster.outputs import download
from bayesmill.engines.cluster.precompile import compiled_kernels
from bayesmill.engines.cluster.staging import Staging, open_staging
from bayesmill.engines.cluster.work import COMPILED, OUTPUT_BYTES, Job, Record, Results, Task, packed, tallied
from bayesmill.engines.spark.failures import engine_advice, explained
from bayesmill.engines.spark.results import Partitions, computed, unpacked_once
from bayesmill.engines.spark.session import Session, heap_megabytes
from bayesmill.errors import BayesmillError


class SparkEngine(ClusterEngine):
    @functools.cached_property
    def _session(self) -> Session:
        return Session(self.options)

    @property
    def python_megabytes(self) -> int:
        return self.options.task_memory - heap_megabytes(self.options)

    def usual_reducers(self, size: int | None) -> int:
        return 0 if self._session.is_local else super().usual_reducers(size)  # on one machine they save no memory

    @contextmanager
    def run(self, corpus: Corpus, job: Job) -> Iterator[Results]:
        with ExitStack() as stack:
            stack.enter_context(explained(engine_advice(self.options.cluster_python)))
            session, staging = self._session, None
            if not session.is_local and (storage.is_remote(self.options.staging) or default_file_system()):
                staging = stack.enter_context(open_staging(self.options.staging))
                shards = reachable_shards(corpus, job, staging.folder)
            else:
                if not session.is_local:
                    _check_shared(corpus)
                shards = list(stack.enter_context(corpus.repeatable()).shards)
            context = session.prepare(job, shards, staging)
            stack.callback(context.cancelAllJobs)
            counters = context.accumulator(Counter[str](), AddingAccumulatorParam(Counter[str]()))
            tasks = self._tasks(shards, context.defaultParallelism)
            shipped = context.broadcast(packed(job))
            run_task = partial(_run_task, shipped, counters, not session.is_local, _size(shards))
            records = context.parallelize(list(enumerate(tasks)), len(tasks)).flatMap(run_task)
            if job.part_folder:
                _save_lines(records, job.part_folder, staging)
                results = Partitions(context.emptyRDD())
            else:
                results = stack.enter_context(computed(records, job.reducers))
            self.report_counters({"Map tasks": len(tasks), **counters.value})
            yield results

    def _tasks(self, shards: Sequence[Shard], slots: int) -> list[list[Shard]]:
        """Whole waves of tasks, so that no slot stands idle at the end."""
        total = _size(shards) or 1
        tasks = self.options.jobs or slots * math.ceil(total / TASK_BYTES / slots)
        return grouped(shards, math.ceil(total / tasks)) or [[]]


def _check_shared(corpus: Corpus) -> None:
    """With no HDFS to stage them on, executors open local paths themselves, as they do in any Spark job."""
    for part in corpus.parts:
        if not (is_remote(part) or Path(paths_of(part)[0]).is_absolute()):
            raise BayesmillError(
                f"executors cannot find {storage.shown(paths_of(part)[0])}: give an absolute path that every node "
                "has, or an hdfs:// URL to --staging"
            )


def _size(shards: Sequence[Shard]) -> int:
    return sum(shard.size for shard in shards)


def _run_task(
    shipped: Any, counters: Any, from_pack: bool, job_size: int, task: tuple[int, list[Shard]]
) -> Iterator[Record]:
    job, tally = unpacked_once(shipped.value), Counter[str]()
    os.environ.update(job.environment)
    number, shards = task
    batches = tallied(read_all(shards, job.located), tally)
    for key, value in job.work.map(batches, Task.of(number, _size(shards), job_size, tally)):
        tally[OUTPUT_BYTES] += len(value)
        yield key, value
    if from_pack:
        tally[COMPILED] = compiled_kernels()
    counters.add(tally)


def _save_lines(records: Any, folder: str, staging: Staging | None) -> None:
    lines = records.map(lambda record: record[1].removesuffix(b"\n"))
    if storage.is_remote(folder):
        lines.saveAsTextFile(folder)
    elif staging:
        lines.saveAsTextFile(f"{staging.folder}/output")
        download(f"{staging.folder}/output", folder)
    else:
        lines.saveAsTextFile(f"file:///{folder.lstrip('/')}")
        for checksum in Path(folder).glob(".*.crc"):
            checksum.unlink()
