"""Turns Spark's pages of stack frames into the one message that matters."""

import re
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from bayesmill.engines.cluster.pack import cannot_run_python
from bayesmill.errors import BayesmillError

_OWN_ERROR = re.compile(
    r"^bayesmill\.errors\.BayesmillError: (.*?)(\n\n|\n\tat |\n SQLSTATE|\Z)", re.MULTILINE | re.DOTALL
)
_PYTHON_ERROR = re.compile(r"^Traceback .*\n(?: .*\n)+(.+)", re.MULTILINE)
_WRONG_PYTHON = re.compile(
    r"Cannot run program|No port number in pyspark\.daemon|Error from python worker|PYTHON_VERSION_MISMATCH"
    r"|No module named 'bayesmill'"
)
# Spark 3 may lose the words of a worker that ends while it is still being fed.
_SILENT_WORKER = re.compile(r"Lost task .*SocketException: (Socket (is )?closed|Broken pipe|Connection reset)")
_SAME_PYTHON = f"Python {sysconfig.get_python_version()} (Spark needs the driver's minor version)"


def engine_advice(cluster_python: str | None) -> str:
    """For `--engine spark`, whose nodes could not start a task."""
    return cannot_run_python(cluster_python, _SAME_PYTHON)


def session_advice() -> str:
    """The same for a session of the user's own."""
    return (
        f"the executors could not run bayesmill: PYSPARK_PYTHON must name {_SAME_PYTHON} on every node, "
        "with bayesmill installed there or given to --py-files as a zip"
    )


@contextmanager
def explained(python_advice: str) -> Iterator[None]:
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if own := _OWN_ERROR.search(text):
            raise BayesmillError(own[1].strip()) from None
        if _WRONG_PYTHON.search(text):
            raise BayesmillError(python_advice) from None
        if "cannot authenticate via" in text:
            raise BayesmillError("the cluster wants a Kerberos ticket: run kinit") from None
        if in_python := _PYTHON_ERROR.search(text):
            raise BayesmillError(f"a Spark task failed: {in_python[1]}") from error
        if _SILENT_WORKER.search(text):
            raise BayesmillError(f"a task ended in silence. Either memory ran out, or {python_advice}") from error
        lines = [line for line in text.splitlines() if not line.startswith(("\t", "An error occurred while"))]
        raise BayesmillError(f"Spark failed: {' '.join(lines[:2]).removeprefix(': ')}") from error
