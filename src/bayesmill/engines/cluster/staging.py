"""The user's own folders on HDFS: one that keeps packs, and one for each job, which is removed afterwards."""

import fnmatch
import os
import posixpath
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bayesmill.corpus import storage
from bayesmill.corpus.storage.hadoop_site import default_file_system
from bayesmill.engines.cluster.pack import Pack
from bayesmill.errors import BayesmillError
from bayesmill.kernel.cache import DIGEST_PATTERN, KEPT_DAYS, user_cache
from bayesmill.progress import note

_PRIVATE = 0o700
_DAY_MILLISECONDS = 24 * 60 * 60 * 1000


def local_cache() -> Path:
    return user_cache() / "cluster"


@dataclass(frozen=True)
class Staging:
    folder: str
    packs: str
    user: str

    def keep(self, pack: Pack, workshop: Path) -> str:
        """The pack's URL. Unless it is there already, it is built in the local folder `workshop`, and uploaded."""
        url = f"{self.packs}/{pack.file_name}"
        client, path = storage.hdfs_client(url)
        if storage.status(url):
            # Nodes keep their copies, so nothing reads it. YARN would take a new modification time for new content.
            with storage.explained(url, "use"):
                client.set_times(path, client.get_file_info(path).modification_time, _now())
        else:
            note(f"Uploading {url}; later jobs will find it there.")
            aside = f"{self.folder}/{pack.file_name}"
            copy(str(pack.archive(workshop)), aside)
            # Never overwrite: YARN fails the tasks of another job whose archive changes under it.
            with storage.explained(url, "write"), suppress(FileExistsError):
                client.rename(storage.split_url(aside)[1], path)
        return url

    def remove_unused_packs(self) -> None:
        client, folder = storage.hdfs_client(self.packs)
        with suppress(OSError, RuntimeError):  # the job has succeeded, and the next one will try again
            for found in list(client.list_status(folder)):
                is_old = max(found.access_time, found.modification_time) < _now() - KEPT_DAYS * _DAY_MILLISECONDS
                if is_old and fnmatch.fnmatchcase(found.path, f"*/bayesmill-*-{DIGEST_PATTERN}.tar.gz"):
                    client.delete(found.path)


def _now() -> int:
    return time.time_ns() // 1_000_000


@contextmanager
def open_staging(place: str) -> Iterator[Staging]:
    """`place` is a URL, or a path on the default file system, from the user's home unless it is absolute."""
    if storage.is_remote(place):
        file_system, root = storage.split_url(place)
    elif default := default_file_system():
        file_system, root = default, place
    else:
        raise BayesmillError(
            "no HDFS is configured: set HADOOP_CONF_DIR to the folder whose core-site.xml gives fs.defaultFS, "
            "or give --staging an hdfs:// URL"
        )
    folder = posixpath.join(root, f"job-{os.urandom(8).hex()}")
    with storage.explained(f"{file_system}/", f"make the staging folder {root} (see --staging) on"):
        client, _ = storage.hdfs_client(file_system)
        client.mkdirs(folder, _PRIVATE, create_parent=True)
    try:
        with storage.explained(f"{file_system}/", f"use the staging folder {root} on"):
            user = client.get_file_info(folder).owner
            root = posixpath.join("/user", user, root)
            packs = posixpath.join(root, f"packs-{user}")
            client.mkdirs(packs, _PRIVATE)
            if client.get_file_info(packs).owner != user:
                raise BayesmillError(f"{packs} is another user's, so its code is not safe to run: change --staging")
        staging = Staging(file_system + posixpath.join(root, posixpath.basename(folder)), file_system + packs, user)
        yield staging
        staging.remove_unused_packs()
    finally:
        with storage.explained(f"{file_system}/", f"remove the staging folder {folder} on"):
            client.delete(folder, recursive=True)


def copy(source: str, target: str) -> None:
    with storage.explained(source), storage.open_file(source) as reader, storage.write_aside(target) as writer:
        shutil.copyfileobj(reader, writer, 4 << 20)
