"""A job's output: one file, or a folder of part files."""

import posixpath

from bayesmill.corpus import storage
from bayesmill.corpus.writers.output import names_format
from bayesmill.engines.cluster.staging import copy
from bayesmill.engines.folders import SUCCESS
from bayesmill.errors import BayesmillError


def is_one_file(output: str) -> bool:
    """Whether the output is a stream or has a file's extension. Any other name means a folder of parts."""
    found = storage.status(output)
    if found and found.size is None and not found.is_folder:
        return True
    return names_format(output) or output.lower().endswith((".txt", ".gz"))


def part_files(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name, _ in storage.children(folder) if name.startswith("part-")]


def download(source: str, target: str) -> None:
    storage.make_folder(target)
    for url in [*part_files(source), f"{source}/{SUCCESS}"]:
        copy(url, f"{target}/{posixpath.basename(url)}")


def check_replaceable(output: str) -> None:
    """--overwrite is for an earlier output. A slip of the hand must not take a home folder with it."""
    if (found := storage.status(output)) and found.is_folder:
        for name, _ in storage.children(output):
            if not name.startswith(("part-", "_", ".part-", "._")):
                raise BayesmillError(f"{output} holds {name}, which no job wrote: remove it, or name another output")
