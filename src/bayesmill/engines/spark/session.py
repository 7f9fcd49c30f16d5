"""Starts Spark once for a command, and gives its executors a Python, our code and compiled kernels."""

import atexit
import os
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyspark import SparkConf, SparkContext

from bayesmill.corpus import Shard
from bayesmill.engines.cluster.pack import INTERPRETER, PYTHON, code_pack, pack_environment, python_pack
from bayesmill.engines.cluster.precompile import SMALL_JVM, TASK_ENVIRONMENT, precompile
from bayesmill.engines.cluster.staging import Staging, local_cache
from bayesmill.engines.cluster.work import Job
from bayesmill.engines.options import EngineOptions


def heap_megabytes(options: EngineOptions) -> int:
    """Spark refuses a smaller heap than this, and the JVM only passes bytes along."""
    return max(512, options.task_memory // 3)


class Session:
    def __init__(self, options: EngineOptions) -> None:
        self._options = options
        given = {
            "spark.master": options.master,
            "spark.yarn.queue": options.queue,
            "spark.ui.showConsoleProgress": str(sys.stderr.isatty()),
            **options.properties,
        }
        settings = [(name, value) for name, value in given.items() if value is not None]
        # The driver's JVM only passes bytes along, and its optimising compiler would take a core from the kernels.
        os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # which this engine never uses
        # Only the JVM knows what spark-defaults.conf says, and we need the master before the context starts.
        SparkContext._ensure_initialized(conf=SparkConf(loadDefaults=False).setAll(settings))
        self._conf = SparkConf().setAll(settings)
        self._master = self._conf.get("spark.master", "local[*]")
        self._context: Any = None
        self._scratch = tempfile.TemporaryDirectory()
        self._code_packs: set[str] = set()

    @property
    def is_local(self) -> bool:
        return bool(self._master.partition("[")[0] == "local")

    def prepare(self, job: Job, shards: Sequence[Shard], staging: Staging | None) -> Any:
        """The SparkContext, with workers that can run this job."""
        if self.is_local:
            context = self._start(staging)
            context.pythonExec = sys.executable
            context.environment["OPENBLAS_NUM_THREADS"] = "1"
            return context
        if job.name_services and staging:  # with Kerberos, Spark gets tokens for these as it starts
            names = (staging.folder, *(name for name in job.name_services if not name.endswith("//")))
            self._conf.setIfMissing("spark.kerberos.access.hadoopFileSystems", ",".join(quote(n, ":/") for n in names))
        code = code_pack(precompile(job, shards))
        context, folder = self._start(staging), code.file_name.partition(".")[0]
        if folder not in self._code_packs:
            self._code_packs.add(folder)
            context.addArchive(f"{code.archive(Path(self._scratch.name)).as_uri()}#{folder}")
        context.pythonExec = self._options.cluster_python or INTERPRETER
        context.environment |= TASK_ENVIRONMENT | pack_environment(not self._options.cluster_python, folder)
        if staging:
            context.environment["HADOOP_USER_NAME"] = staging.user
        return context

    def _start(self, staging: Staging | None) -> Any:
        if self._context is None:
            self._configure(staging)
            self._context = SparkContext.getOrCreate(self._conf)
            if not self.is_local:  # a local one ends with this process, half a second sooner
                atexit.register(self._context.stop)
        return self._context

    def _configure(self, staging: Staging | None) -> None:
        conf, heap = self._conf, heap_megabytes(self._options)
        cores = int(conf.get("spark.executor.cores", conf.get("spark.task.cpus", "1")))
        defaults = {
            "spark.master": self._master,
            "spark.log.level": "OFF",  # failures reach the user as one message
            "spark.ui.enabled": str(not self.is_local),
            "spark.driver.maxResultSize": "0",  # the budget of cells is the limit
            "spark.executor.cores": str(cores),  # a standalone executor would take all its worker's, on this heap
            "spark.executor.memory": f"{cores * heap}m",
            "spark.executor.memoryOverhead": f"{cores * (self._options.task_memory - heap)}m",
            "spark.executor.defaultJavaOptions": SMALL_JVM,
            "spark.yarn.am.extraJavaOptions": SMALL_JVM,
        }
        if self.is_local:
            defaults["spark.python.daemon.module"] = "bayesmill.engines.spark.daemon"
            # Spark would listen on the machine's network address, and asks nobody who they are.
            defaults["spark.driver.host"] = defaults["spark.driver.bindAddress"] = "127.0.0.1"
        for name, value in defaults.items():
            conf.setIfMissing(name, value)
        conf.setAppName(self._options.properties.get("spark.app.name", "bayesmill"))
        if self.is_local or self._options.cluster_python:
            return
        pack = python_pack()
        url = quote(staging.keep(pack, local_cache()), ":/") if staging else pack.archive(local_cache()).as_uri()
        # YARN keeps an archive unpacked on each node from one application to the next.
        name = "spark.yarn.dist.archives" if self._master == "yarn" else "spark.archives"
        conf.set(name, ",".join(filter(None, [conf.get(name, None), f"{url}#{PYTHON}"])))
