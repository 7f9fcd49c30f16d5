"""The three verbs, for any cluster that can run a job."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from bayesmill.corpus import Corpus, open_writer, storage
from bayesmill.corpus.records.batch import Batch
from bayesmill.corpus.records.skipped import SKIPPED_KINDS, SkippedRows
from bayesmill.corpus.storage.s3_settings import task_variables
from bayesmill.counts import CountPlan, Counts
from bayesmill.engines.base import TOTAL, MapTask, S
from bayesmill.engines.cluster.counting import Counting
from bayesmill.engines.cluster.inputs import paths_of
from bayesmill.engines.cluster.outputs import check_replaceable, is_one_file
from bayesmill.engines.cluster.work import (
    COMPILED,
    Gathering,
    Job,
    Results,
    Summarising,
    Uploading,
    Writing,
)
from bayesmill.engines.folders import folder_aside, mark_complete
from bayesmill.engines.options import EngineOptions
from bayesmill.progress import note

_WITHOUT_REDUCERS = 256 << 20  # the submitter adds the counts of this much input sooner than a reducer starts
_BYTES_A_REDUCER = 8 << 30
_IDLE_PYTHON_MB = 320  # the interpreter, Numba, and a few batches


class ClusterEngine(ABC):
    def __init__(self, options: EngineOptions) -> None:
        self.options = options
        self._skipped = SkippedRows()
        self._totals = Counter[str]()  # of the last job

    @abstractmethod
    def run(self, corpus: Corpus, job: Job) -> AbstractContextManager[Results]:
        """Run a job to its end. Its results last as long as the block."""

    @property
    @abstractmethod
    def python_megabytes(self) -> int:
        """What the JVM leaves of a task's memory."""

    def usual_reducers(self, size: int | None) -> int:
        return 0 if size is not None and size <= _WITHOUT_REDUCERS else math.ceil((size or 1) / _BYTES_A_REDUCER)

    def count(self, corpus: Corpus, plan: CountPlan) -> Counts:
        with corpus.repeatable() if plan.samples else nullcontext(corpus) as source:  # the examples may take two jobs
            reducers = self.usual_reducers(source.size) if self.options.reducers is None else self.options.reducers
            counting = Counting(plan, reducers, (self.python_megabytes - _IDLE_PYTHON_MB) << 20)
            return counting.run(lambda work: self._run_with_access(source, Job(work, reducers)))

    def map(self, corpus: Corpus, task: MapTask, output: str | None, *, ids: bool = True) -> Counter[str]:
        if output is not None:
            self.options.check_output(output)
        if output is None or is_one_file(output):
            work = Gathering(task, tables=ids and output is not None)
            with open_writer(output, ids=ids) as writer, self._run_with_access(corpus, Job(work)) as results:
                for batch, columns in work.collect(results):
                    writer.write(batch, columns)
        else:
            check_replaceable(output)
            with folder_aside(output) as folder:
                self._write_parts(corpus, Writing(task, ids), folder)
        return self._totals

    def summarise(self, corpus: Corpus, task: Callable[[Batch], S], *, ordered: bool = False) -> S | None:
        work = Summarising(task, ordered)
        with self._run_with_access(corpus, Job(work)) as results:
            total: S | None = work.collect(results)
            return total

    def _write_parts(self, corpus: Corpus, lines: Writing, folder: str) -> None:
        job = Job(Uploading(lines, folder)) if storage.is_s3(folder) else Job(lines, part_folder=folder)
        with self._run_with_access(corpus, job, folder):
            if storage.is_s3(folder):
                mark_complete(folder)

    def _run_with_access(self, corpus: Corpus, job: Job, *outputs: str) -> AbstractContextManager[Results]:
        """Run a job with access to the file systems that its tasks use, and to no others."""
        paths = [*outputs, *(path for part in corpus.parts for path in paths_of(part))]
        used = {storage.split_url(path)[0] for path in paths if storage.is_remote(path)}
        environment = task_variables() if any(map(storage.is_s3, used)) else {}
        name_services = sorted(filter(storage.is_hdfs, used))
        return self.run(corpus, replace(job, name_services=name_services, environment=environment))

    def report_counters(self, counters: Mapping[str, int]) -> None:
        self._totals = Counter[str]()
        for name, value in counters.items():
            if name.startswith(TOTAL):
                self._totals[name.removeprefix(TOTAL)] = value
            elif name not in SKIPPED_KINDS:
                note(f"  {name}: {value:,}")
        if counters.get(COMPILED):
            note(
                "Tasks had to compile kernels. With --cluster-python, that is avoided only on this machine's "
                "architecture, with this Python's versions of numba and llvmlite."
            )
        self._skipped.report(counters)
