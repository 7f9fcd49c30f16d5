"""The user's own folders on HDFS: one that keeps packs, and one for each job, which is removed afterwards."""

import os
import posixpath
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bayesmill.corpus import storage
from bayesmill.corpus.storage.name_nodes import default_file_system
from bayesmill.engines.cluster.pack import Pack
from bayesmill.errors import BayesmillError
from bayesmill.kernel.cache import user_cache
from bayesmill.progress import note

_PRIVATE = 0o700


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
        if not storage.status(url):
            note(f"Uploading {url}; later jobs will find it there.")
            aside = f"{self.folder}/{pack.file_name}"
            copy(str(pack.archive(workshop)), aside)
            # Never overwrite: YARN fails the tasks of another job whose archive changes under it.
            with suppress(FileExistsError):
                client, source = storage.hdfs_client(aside)
                client.rename(source, storage.hdfs_client(url)[1])
        return url


@contextmanager
def open_staging(place: str) -> Iterator[Staging]:
    """`place` is a URL, or a path on the default file system, from the user's home unless it is absolute."""
    if storage.is_remote(place):
        root = storage.hdfs_client(place)[1]
        file_system = place.removesuffix(root)
    elif default := default_file_system():
        file_system, root = default, place
    else:
        raise BayesmillError(
            "no HDFS is configured: set HADOOP_CONF_DIR to the folder whose core-site.xml gives fs.defaultFS, "
            "or give --staging an hdfs:// URL"
        )
    client, _ = storage.hdfs_client(file_system)
    folder = posixpath.join(root, f"job-{os.urandom(8).hex()}")
    with storage.explained(f"{file_system}/", f"make the staging folder {root} (see --staging) on"):
        client.mkdirs(folder, _PRIVATE, create_parent=True)
    try:
        with storage.explained(f"{file_system}/", f"use the staging folder {root} on"):
            user = client.get_file_info(folder).owner
            root = posixpath.join("/user", user, root)
            packs = posixpath.join(root, f"packs-{user}")
            client.mkdirs(packs, _PRIVATE)
            if client.get_file_info(packs).owner != user:
                raise BayesmillError(f"{packs} is another user's, so its code is not safe to run: change --staging")
        yield Staging(file_system + posixpath.join(root, posixpath.basename(folder)), file_system + packs, user)
    finally:
        with storage.explained(f"{file_system}/", f"remove the staging folder {folder} on"):
            client.delete(folder, recursive=True)


def copy(source: str, target: str) -> None:
    with storage.explained(source), storage.open_file(source) as reader, storage.write_aside(target) as writer:
        shutil.copyfileobj(reader, writer, 4 << 20)
