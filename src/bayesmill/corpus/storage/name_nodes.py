"""Which NameNodes a URL means, and a client that reaches the active one."""

import functools
import os
import re
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bayesmill.corpus.storage.hadoop_site import default_file_system, site_properties
from bayesmill.errors import import_extra
from bayesmill.progress import note

_USUAL_PORT = 8020
_FAILOVER_SECONDS = 120  # about as long as Hadoop's own client tries
_NONE_ACTIVE = re.compile(r"StandbyException|RetriableException")


@functools.cache
def client_of(cluster: str) -> Any:
    """`cluster` is a URL without its path; `hdfs://` is the default file system."""
    connect, properties = import_extra("hdfs_native", "hadoop").Client, site_properties()
    named = default_file_system() if cluster.endswith("//") else cluster
    if named is None:
        raise OSError("no HDFS is configured: set HADOOP_CONF_DIR, or name the NameNode, as in hdfs://HOST/PATH")
    url = urlsplit(named)
    if url.scheme == "viewfs" or f"dfs.ha.namenodes.{url.netloc}" in properties:
        return _FailoverClient(connect(named, properties), named)
    host, port = re.findall(r"(.*?)(?::(\d+))?$", url.netloc)[0]
    return connect(f"hdfs://{_as_in_token(host, port or _USUAL_PORT)}", properties)


def _as_in_token(host: str, port: object) -> str:
    """In a task on a secured cluster, the NameNode as the task's delegation token names it.

    Hadoop files a token under the NameNode's address, and hdfs-native looks for it under the name in the URL.
    """
    if tokens := os.environ.get("HADOOP_TOKEN_FILE_LOCATION"):
        with suppress(OSError):
            address = f"{socket.gethostbyname(host)}:{port}"
            if address.encode() in Path(tokens).read_bytes():
                return address
    return f"{host}:{port}"


class _FailoverClient:
    """hdfs-native asks each NameNode once, and during a failover none of them is active for a while."""

    def __init__(self, client: Any, name: str) -> None:
        self._client, self._name = client, name
        self._deadline: float | None = None  # shared, so that clearing up after a failure does not wait again

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return functools.partial(self._call, getattr(self._client, method))

    def _call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        while True:
            try:
                result = method(*arguments, **options)
                result = list(result) if method.__name__ == "list_status" else result
            except (OSError, RuntimeError) as error:
                is_unreachable = type(error) is OSError  # the NameNode's own answers have other types
                if not ((is_unreachable or _NONE_ACTIVE.search(str(error))) and self._wait()):
                    raise
            else:
                self._deadline = None
                return result

    def _wait(self) -> bool:
        if (deadline := self._deadline) is None:
            deadline = self._deadline = time.monotonic() + _FAILOVER_SECONDS
            note(f"No NameNode of {self._name} is active; waiting for up to {_FAILOVER_SECONDS} seconds.")
        if time.monotonic() > deadline:
            return False
        time.sleep(1)
        return True
