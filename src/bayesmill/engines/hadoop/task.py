"""The mapper and the reducer: `python -m bayesmill.engines.hadoop.task map|reduce`, as Hadoop Streaming starts them."""

import fcntl
import gc
import json
import os
import pickle
import sys
import threading
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bayesmill.corpus import storage
from bayesmill.engines.cluster.counting import reduce_counts
from bayesmill.engines.cluster.precompile import compiled_kernels
from bayesmill.engines.cluster.work import COMPILED, Task, tallied
from bayesmill.engines.hadoop.failures import TASK_FAILED, error_folder
from bayesmill.engines.hadoop.inputs import open_split
from bayesmill.engines.hadoop.records import read_records, write_records
from bayesmill.engines.hadoop.settings import ENVIRONMENT_FILE, JOB_FILE
from bayesmill.errors import BayesmillError

_HEARTBEAT_SECONDS = 30
_PIPE_BYTES = 1 << 20


def main() -> int:
    gc.freeze()
    threading.Thread(target=_beat, daemon=True).start()
    counters = Counter[str]()
    try:
        # Records get a descriptor of their own, so that no library's stray print can land among them.
        with os.fdopen(os.dup(1), "wb") as output:
            os.dup2(2, 1)
            if sys.argv[1] == "map":
                _map(output, counters)
            else:
                write_records(reduce_counts(read_records(sys.stdin.buffer)), output)
    except Exception as error:
        traceback.print_exc()
        with suppress(BayesmillError):
            _report(error)
        return TASK_FAILED
    counters[COMPILED] = compiled_kernels()
    for name, value in counters.items():
        print(f"reporter:counter:bayesmill,{name},{value}", file=sys.stderr)
    return 0


def _map(output: BinaryIO, counters: Counter[str]) -> None:
    job, layouts, manifests, job_size = pickle.loads(Path(JOB_FILE).read_bytes())
    if _property("bayesmill.has.environment") == "True":
        with storage.open_file(f"{_property('bayesmill.staging')}/{ENVIRONMENT_FILE}") as file:
            os.environ.update(json.load(file))
    with suppress(OSError):  # a longer pipe wakes the JVM less often
        fcntl.fcntl(sys.stdin, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    url = _property("mapreduce.map.input.file")
    length = int(_property("mapreduce.map.input.length"))
    number, size, batches = open_split(url, length, sys.stdin.buffer, layouts, manifests, job.located)
    records = job.work.map(tallied(batches, counters), Task.of(number, size, job_size, counters))
    if job.part_folder:
        output.writelines(lines for _, lines in records)
    else:
        write_records(records, output)


def _property(name: str) -> str:
    """Streaming puts each of the job's properties in the environment. We read them whatever the node's locale."""
    return os.environb.get(name.replace(".", "_").encode(), b"").decode(errors="replace")


def _beat() -> None:
    """Hadoop kills a task that neither reads, writes nor reports for ten minutes."""
    while True:
        time.sleep(_HEARTBEAT_SECONDS)
        os.write(2, b"reporter:status:working\n")


def _report(error: Exception) -> None:
    """Hadoop never shows a task's standard error to the submitter, so the message goes by way of HDFS."""
    message = str(error) if isinstance(error, BayesmillError) else "".join(traceback.format_exception_only(error))
    url = f"{error_folder(_property('bayesmill.staging'))}/{_property('mapreduce.task.attempt.id')}"
    with storage.write_aside(url) as file:
        file.write(message.strip().encode(errors="replace"))


if __name__ == "__main__":
    sys.exit(main())
