"""Where the work runs."""

from dataclasses import dataclass

from bayesmill.errors import BayesmillError
from bayesmill.options import check_options, option

LEAST_MEMORY = 256  # megabytes: Python, and compiling a kernel


@dataclass(frozen=True)
class EngineOptions:
    engine: str = option("local", "Where to run; the result is the same.", choices=("local", "hadoop", "spark"))
    jobs: int | None = option(None, "Threads (default: one a core), or on a cluster, map tasks.", least=1)
    overwrite: bool = option(False, "On a cluster: replace an existing output, once the job has succeeded.")
    queue: str | None = option(None, "The YARN queue.")
    reducers: int | None = option(
        None, "Reduce tasks (default: by the input's size). With 0, this process adds the counts.", least=0, most=10_000
    )
    task_memory: int = option(2048, "Megabytes for each task, JVM and Python together.", metavar="MB", least=1024)
    define: tuple[str, ...] = option((), "A Hadoop or Spark property. May be repeated.", flag="-D", metavar="KEY=VALUE")
    master: str | None = option(None, "Spark's master (default: its own configuration, else all local cores).")
    streaming_jar: str | None = option(None, "hadoop-streaming.jar, if it is not in the usual place.", metavar="JAR")
    cluster_python: str | None = option(None, "A Python on every node, in place of a packed one.", metavar="PATH")
    staging: str = option(".bayesmill", "The HDFS folder for packs and jobs, from your home there.", metavar="FOLDER")
    memory: int | None = option(
        None, "Megabytes that this process may hold (default: what is free).", metavar="MB", least=LEAST_MEMORY
    )

    def __post_init__(self) -> None:
        check_options(self)
        for definition in self.define:
            if definition.find("=") < 1:
                raise BayesmillError(f"-D takes KEY=VALUE, not {definition!r}")
        if marks := set(self.staging) & set(",*?[]{}\\#"):
            raise BayesmillError(f"--staging cannot hold {min(marks)!r}, which Hadoop would misread: rename the folder")
        if "://" in self.staging and not self.staging.startswith(("hdfs://", "viewfs://")):
            raise BayesmillError("--staging must be on HDFS, where a folder can be kept private: give an hdfs:// URL")
        if self.master and self.engine != "spark":
            raise BayesmillError("--master is for Spark: add --engine spark")
        if self.streaming_jar and self.engine != "hadoop":
            raise BayesmillError("--streaming-jar is for Hadoop: add --engine hadoop")
        if self.engine == "local" and (self.queue or self.define or self.cluster_python or self.reducers is not None):
            raise BayesmillError(
                "--queue, --reducers, --cluster-python and -D are for clusters: add --engine hadoop or --engine spark"
            )

    @property
    def properties(self) -> dict[str, str]:
        return dict(definition.split("=", 1) for definition in self.define)

    def check_output(self, path: str) -> None:
        """On a cluster, refuse to start work whose output would replace something."""
        from bayesmill.corpus.storage import status

        if self.engine != "local" and not self.overwrite and (found := status(path)) and found.size is not None:
            raise BayesmillError(f"{path} already exists: name another output, or add --overwrite to replace it")
