"""A streaming job's properties and arguments.

Whatever holds a user's path is a property in a file: arguments would be split on commas, and depend on the locale.
"""

import math
import re
import shlex
from collections.abc import Iterable, Mapping
from urllib.parse import quote
from xml.etree import ElementTree

from bayesmill.engines.cluster.precompile import SMALL_JVM
from bayesmill.engines.cluster.work import Job
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError

JOB_FILE, ENVIRONMENT_FILE = "bayesmill-job", "environment"
_JVM_OVERHEAD_MB = 128


def task_megabytes(options: EngineOptions, phase: str) -> int:
    value = options.properties.get(f"mapreduce.{phase}.memory.mb", str(options.task_memory))
    if not value.isdecimal():
        raise BayesmillError(f"-D mapreduce.{phase}.memory.mb must be a number of megabytes, not {value!r}")
    return int(value)


def heap_megabytes(task: int) -> int:
    """The JVM only passes bytes along. Hadoop's default would give it four fifths of the container."""
    return max(256, task // 6)


def python_megabytes(options: EngineOptions) -> int:
    task = task_megabytes(options, "map")
    return task - heap_megabytes(task) - _JVM_OVERHEAD_MB


def resource_properties(options: EngineOptions) -> dict[str, object]:
    properties: dict[str, object] = {"mapreduce.job.queuename": options.queue} if options.queue else {}
    for phase in ("map", "reduce"):
        task = task_megabytes(options, phase)
        properties[f"mapreduce.{phase}.memory.mb"] = task
        properties[f"mapreduce.{phase}.java.opts"] = f"-Xmx{heap_megabytes(task)}m {SMALL_JVM} -Dfile.encoding=UTF-8"
        # Each of glibc's arenas reserves 64 MB. This form (Hadoop 3.2) leaves the site's own variables alone.
        properties[f"mapreduce.{phase}.env.GLIBC_TUNABLES"] = "glibc.malloc.arena_max=1"
    return properties | {
        "mapreduce.task.io.sort.mb": min(heap_megabytes(task_megabytes(options, "map")) // 4, 1024),
        # Mappers emit when they end, so an early reducer would only hold a container.
        "mapreduce.job.reduce.slowstart.completedmaps": 1.0,
    }


def input_properties(urls: Iterable[str], total_bytes: int, task_bytes: int) -> dict[str, object]:
    return {
        "mapreduce.input.fileinputformat.inputdir": ",".join(map(_literal_input, urls)),
        # A split is the larger of the minimum and the total over the number of maps.
        "mapreduce.input.fileinputformat.split.minsize": task_bytes,
        "mapreduce.job.maps": math.ceil(total_bytes / task_bytes) + 1,
        "textinputformat.record.delimiter": "\n",  # or a lone CR would end a record
        "stream.map.input.ignoreKey": "false",  # the keys are the lines' offsets
        "stream.map.input.field.separator": "\t",
        "stream.jobconf.truncate.limit": 20_000,
        "io.file.buffer.size": 1 << 17,
    }


def output_properties(job: Job) -> dict[str, object]:
    properties: dict[str, object] = {"mapreduce.fileoutputcommitter.marksuccessfuljobs": "true"}
    if job.part_folder:
        return properties | {"stream.map.output": "keyonlytext"}
    return properties | {
        "stream.map.output": "rawbytes",
        "stream.reduce.input": "rawbytes",
        "stream.reduce.output": "rawbytes",
        "mapreduce.map.output.compress": "false",  # records are compressed already
        "mapreduce.output.fileoutputformat.compress": "false",
    }


def cache_properties(job_file: str, archives: Mapping[str, str]) -> dict[str, object]:
    """`archives` gives the URL for each folder that a task is to find."""
    return {
        "mapreduce.job.cache.files": _link(job_file, JOB_FILE),
        "mapreduce.job.cache.archives": ",".join(_link(url, name) for name, url in archives.items()),
    }


def as_xml(properties: Mapping[str, object]) -> bytes:
    root = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = str(value)
    xml: bytes = ElementTree.tostring(root, "utf-8")
    return xml


def streaming_arguments(
    job: Job, python: str, environment: Mapping[str, str], manifests: str, output: str
) -> list[str]:
    # Streaming splits the command itself, and knows quotes. No shell sees it.
    task = f"{shlex.quote(python)} -s -m bayesmill.engines.hadoop.task"
    arguments = ["-input", manifests, "-output", output, "-mapper", f"{task} map"]
    arguments += ["-reducer", f"{task} reduce" if job.reducers else "NONE", "-numReduceTasks", str(job.reducers)]
    if not job.part_folder:
        arguments += ["-outputformat", "org.apache.hadoop.mapred.SequenceFileOutputFormat"]
    for name, value in environment.items():
        arguments += ["-cmdenv", f"{name}={value}"]
    return arguments


def _literal_input(url: str) -> str:
    """Hadoop splits its inputs on commas, and then takes each as a glob."""
    scheme, _, host, path = url.split("/", 3)
    glob = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)
    return f"{scheme}//{host}/" + re.sub(r"[\\,]", r"\\\g<0>", glob)


def _link(url: str, name: str) -> str:
    return f"{quote(url, safe=':/')}#{name}"
