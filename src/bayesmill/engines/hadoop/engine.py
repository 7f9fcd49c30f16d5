"""`--engine hadoop`: one Hadoop Streaming job for each verb."""

import json
import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from bayesmill.corpus import Corpus, LineLayout, Shard, storage
from bayesmill.corpus.records.skipped import SKIPPED_KINDS
from bayesmill.engines.base import TOTAL
from bayesmill.engines.cluster.engine import ClusterEngine
from bayesmill.engines.cluster.inputs import grouped, reachable_shards, task_bytes
from bayesmill.engines.cluster.outputs import download, part_files
from bayesmill.engines.cluster.pack import CODE, INTERPRETER, PYTHON, code_pack, pack_environment, python_pack
from bayesmill.engines.cluster.precompile import TASK_ENVIRONMENT, precompile
from bayesmill.engines.cluster.staging import Staging, local_cache, open_staging
from bayesmill.engines.cluster.work import (
    COMPILED,
    OUTPUT_BYTES,
    RECORDS,
    TASK_MILLISECONDS,
    Job,
    Results,
)
from bayesmill.engines.folders import SUCCESS
from bayesmill.engines.hadoop import settings
from bayesmill.engines.hadoop.client import run_client
from bayesmill.engines.hadoop.failures import error_folder, explain_failure, stop_if_hopeless
from bayesmill.engines.hadoop.inputs import FirstLines, line_files, manifest
from bayesmill.engines.hadoop.installation import Installation
from bayesmill.engines.hadoop.records import PartFiles
from bayesmill.engines.options import EngineOptions

_WRITERS = 32  # closing a file on HDFS can mean waiting for half a second
_SHOWN_COUNTERS = (
    "Launched map tasks",
    "Launched reduce tasks",
    "Failed map tasks",
    "Killed map tasks",
    "Data-local map tasks",
    "HDFS: Number of bytes read",
    "Map output records",
    OUTPUT_BYTES,
    "Reduce shuffle bytes",
    "Bytes Written",
    "Peak Map Physical memory (bytes)",
    "Peak Map Virtual memory (bytes)",
    "Peak Reduce Physical memory (bytes)",
    RECORDS,
    *SKIPPED_KINDS,
    TASK_MILLISECONDS,
    COMPILED,
)


class HadoopEngine(ClusterEngine):
    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._installation = Installation.find(options.streaming_jar)
        os.environ.setdefault("HADOOP_CONF_DIR", self._installation.configuration)  # for hdfs-native too
        self._python = None if options.cluster_python else python_pack()

    @property
    def python_megabytes(self) -> int:
        return settings.python_megabytes(self.options)

    @contextmanager
    def run(self, corpus: Corpus, job: Job) -> Iterator[Results]:
        with open_staging(self.options.staging) as staging, tempfile.TemporaryDirectory() as scratch:
            size = task_bytes(corpus, self.options.jobs)
            # Hadoop does not tell a mapper its place among the splits, so what must stay in order goes by manifest.
            layouts = {} if job.ordered else line_files(corpus, size)
            fed = [layout.source for layout in layouts.values()]
            shards = reachable_shards(corpus.without(fed), job, staging.folder)
            archives = self._ship_packs(job, [*map(FirstLines, layouts.values()), *shards], staging, Path(scratch))
            tasks = grouped(shards, size) if shards or fed else [[]]  # an empty corpus still gives a result
            manifests = _stage_job(job, layouts, tasks, staging.folder)
            properties = {
                "mapreduce.job.name": f"bayesmill {type(job.work).__name__.lower()}",
                "mapreduce.framework.name": "yarn",  # the default runs everything here, and says nothing of it
                "mapreduce.job.hdfs-servers": ",".join(f"{name}/" for name in (staging.folder, *job.name_services)),
                "bayesmill.staging": staging.folder,
                "bayesmill.has.environment": bool(job.environment),
                **settings.resource_properties(self.options),
                **settings.input_properties([source.path for source in fed], corpus.size or 0, size),
                **settings.output_properties(job),
                **settings.cache_properties(f"{staging.folder}/job", archives),
                **self.options.properties,
            }
            in_place = job.part_folder is not None and storage.is_remote(job.part_folder)
            output = str(job.part_folder) if in_place else f"{staging.folder}/output"
            Path(scratch, "job.xml").write_bytes(settings.as_xml(properties))
            self._submit(job, Path(scratch, "job.xml"), manifests, output, staging)
            if job.part_folder and not in_place:
                download(output, job.part_folder)
            yield PartFiles(part_files(output))

    def _ship_packs(self, job: Job, shards: Sequence[Shard], staging: Staging, scratch: Path) -> dict[str, str]:
        archives = {CODE: staging.keep(code_pack(precompile(job, shards)), scratch)}
        if self._python:
            archives[PYTHON] = staging.keep(self._python, local_cache())
        return archives

    def _submit(self, job: Job, properties: Path, manifests: str, output: str, staging: Staging) -> None:
        environment = TASK_ENVIRONMENT | pack_environment(self._python is not None)
        # Without Kerberos, a task would come to HDFS as the NodeManager's user, who cannot read our staging folder.
        environment["HADOOP_USER_NAME"] = staging.user
        python = self.options.cluster_python or INTERPRETER
        arguments = ["-conf", str(properties)]
        arguments += settings.streaming_arguments(job, python, environment, manifests, output)
        transcript = run_client(self._installation, arguments, partial(stop_if_hopeless, staging.folder))
        if not storage.status(f"{output}/{SUCCESS}"):
            raise explain_failure(transcript, staging.folder, self.options)
        names = *_SHOWN_COUNTERS, *(name for name in transcript.counters if name.startswith(TOTAL))
        self.report_counters({name: transcript.counters[name] for name in names if name in transcript.counters})


def _stage_job(job: Job, layouts: Mapping[str, LineLayout], tasks: Sequence[Sequence[Shard]], staging: str) -> str:
    """Write what mappers read, and give the folder of manifests."""
    manifests = f"{staging}/manifests"
    storage.make_folder(manifests)
    storage.make_folder(error_folder(staging))
    files = {f"{manifests}/{task}": manifest(task, shards) for task, shards in enumerate(tasks)}
    size = sum(layout.source.size or 0 for layout in layouts.values()) + sum(s.size for task in tasks for s in task)
    if job.environment:  # nodes keep their copies of the job's file, so keys stay on HDFS, and go with the job
        files[f"{staging}/{settings.ENVIRONMENT_FILE}"] = json.dumps(job.environment).encode()
        job = replace(job, environment={})
    files[f"{staging}/job"] = pickle.dumps((job, layouts, manifests, size), pickle.HIGHEST_PROTOCOL)
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(_write, files, files.values()))
    return manifests


def _write(url: str, content: bytes) -> None:
    with storage.write_aside(url) as file:
        file.write(content)
