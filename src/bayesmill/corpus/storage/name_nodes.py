"""Which NameNode a URL means, and what to call it."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

from bayesmill.errors import BayesmillError

_USUAL_PORT = 8020


def default_file_system() -> str | None:
    """Hadoop's `fs.defaultFS`, if that is HDFS."""
    folder = os.environ.get("HADOOP_CONF_DIR") or Path(os.environ.get("HADOOP_HOME", ""), "etc/hadoop")
    site = Path(folder, "core-site.xml")
    if not site.is_file():
        return None
    try:
        entries = ElementTree.parse(site).iter("property")
    except ElementTree.ParseError as error:
        raise BayesmillError(f"{site} is not valid XML: {error}") from None
    values = {entry.findtext("name", "").strip(): entry.findtext("value", "").strip() for entry in entries}
    url = urlsplit(values.get("fs.defaultFS") or values.get("fs.default.name", ""))
    return f"{url.scheme}://{url.netloc}" if url.scheme in ("hdfs", "viewfs") else None


def as_in_token(cluster: str | None) -> str | None:
    """In a task on a secured cluster, the NameNode as the task's delegation token names it.

    Hadoop files a token under the NameNode's address, and hdfs-native looks for it under the name in the URL.
    """
    if tokens := os.environ.get("HADOOP_TOKEN_FILE_LOCATION"):
        url = urlsplit(cluster or default_file_system() or "")
        with suppress(OSError):  # a name service is no host, and its token goes by its name
            address = f"{socket.gethostbyname(url.hostname or '')}:{url.port or _USUAL_PORT}"
            if address.encode() in Path(tokens).read_bytes():
                return f"hdfs://{address}"
    return cluster
