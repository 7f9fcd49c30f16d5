"""S3 and the stores that speak its protocol, through PyArrow. A folder is a prefix that some keys share."""

import fnmatch
import functools
import mmap
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, BinaryIO

import pyarrow
import pyarrow.fs

from bayesmill.corpus.storage.remote import Status, hidden_name
from bayesmill.corpus.storage.s3_settings import client_options
from bayesmill.corpus.storage.urls import split_url

_ATTEMPTS = 5
_CONNECT_SECONDS = 10
_ADVICE = {
    "ACCESS_DENIED|ACCESS_KEY|SIGNATURE|TOKEN": "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
    "NO_SUCH_BUCKET": "create the bucket first",
    "NETWORK_CONNECTION": "check the network; a store other than AWS needs its address in AWS_ENDPOINT_URL",
}


def status(url: str) -> Status:
    found = _info(url)
    if found.type == pyarrow.fs.FileType.NotFound:
        raise FileNotFoundError("there is no such object")
    return Status(not found.is_file, found.size or 0)


def version(url: str) -> object:
    client, path = _locate(url)
    with client.open_input_file(path) as file:
        return file.metadata().get("ETag"), file.size()


def children(url: str) -> list[tuple[str, bool]]:
    return [(found.base_name, not found.is_file) for found in _listing(url, recursive=False)]


def files_below(url: str) -> list[str]:
    """The paths, from this folder, of all its objects."""
    start = len(_locate(url)[1]) + 1
    return [found.path[start:] for found in _listing(url, recursive=True) if found.is_file]


def matches(pattern: str) -> list[str]:
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        patterns = (pattern[: choice.start()] + one + pattern[choice.end() :] for one in choice[1].split(","))
        return list({url for one in patterns for url in matches(one)})
    bucket, path = split_url(pattern)
    return list(set(_matches(bucket, path.strip("/").split("/"))))


def ranges(url: str, size: int | None) -> tuple[int, Callable[[int, int], bytes]]:
    client, path = _locate(url)
    try:
        file = client.open_input_file(path) if size is None else _opened(url, size, id(client))
    except FileNotFoundError:
        raise FileNotFoundError("there is no such object") from None
    return file.size(), lambda offset, length: file.read_at(length, offset)


@contextmanager
def aside(url: str, private: bool, turn: AbstractContextManager[None]) -> Iterator[BinaryIO]:
    """The content waits on the local disk: PyArrow cannot abandon an upload, and would publish whatever it had got."""
    client, path = _locate(url)
    probe = posixpath.join(posixpath.dirname(path) or path, hidden_name())
    client.open_output_stream(probe).close()  # what cannot be written is refused before the work
    with suppress(OSError):  # some may write, and not delete
        client.delete_file(probe)
    with tempfile.TemporaryFile() as file:
        with open(file.fileno(), "wb", closefd=False) as writer:
            yield writer
        size = file.seek(0, 2)
        content = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) if size else b""
        # In a thread, where Ctrl-C cannot fall between the opening and the writing.
        with turn, ThreadPoolExecutor(1) as pool:
            pool.submit(_upload, client, path, content).result()


def make_folder(url: str) -> None:
    _locate(url)


def remove(url: str) -> None:
    client, path = _locate(url)
    (client.delete_file if _info(url).is_file else client.delete_dir)(path)


def copy(url: str, target: str) -> None:
    """Within the store, and whole or not at all."""
    client, path = _locate(url)
    client.copy_file(path, _locate(target)[1])


def advice(reason: str) -> str | None:
    return next((advice for sign, advice in _ADVICE.items() if re.search(sign, reason)), None)


def _locate(url: str) -> tuple[Any, str]:
    """The client for a URL, and its bucket and key as one path."""
    file_system, path = split_url(url)
    scheme, _, bucket = file_system.partition("://")
    if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
        raise OSError(
            "a bucket's name must follow s3://. The store's address goes in AWS_ENDPOINT_URL, "
            "and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    if "//" in (path := path.rstrip("/")):
        raise OSError("it has two slashes in a row")
    return _client(bucket, **client_options(scheme, bucket)), bucket + path


@functools.cache
def _client(bucket: str, **options: Any) -> Any:
    if "region" not in options:
        options["region"] = pyarrow.fs.resolve_s3_region(bucket)
    retries = pyarrow.fs.AwsStandardS3RetryStrategy(_ATTEMPTS)
    return pyarrow.fs.S3FileSystem(
        **options, retry_strategy=retries, connect_timeout=_CONNECT_SECONDS, allow_delayed_open=True
    )


@functools.lru_cache(maxsize=16)
def _opened(url: str, size: int, client_id: int) -> Any:
    """Opening asks for the size and for nothing else, so a file's shards share that request."""
    client, path = _locate(url)
    return client.open_input_file(path)


def _info(url: str) -> Any:
    client, path = _locate(url)
    return client.get_file_info(path)


def _listing(url: str, recursive: bool) -> Sequence[Any]:
    """PyArrow asks for page after page."""
    client, path = _locate(url)
    found: Sequence[Any] = client.get_file_info(pyarrow.fs.FileSelector(path, True, recursive))
    return found


def _matches(folder: str, names: Sequence[str]) -> Iterator[str]:
    """Lists only the folders in which a name has a wildcard."""
    name, rest = names[0], names[1:]
    if not re.search(r"[*?\[]", name):
        if rest:
            yield from _matches(f"{folder}/{name}", rest)
        elif _info(f"{folder}/{name}").type != pyarrow.fs.FileType.NotFound:
            yield f"{folder}/{name}"
        return
    if name == "**" and rest:
        yield from _matches(folder, rest)
    for child, is_folder in children(folder):
        if fnmatch.fnmatchcase(child, name):
            if not rest:
                yield f"{folder}/{child}"
            if is_folder and (rest or name == "**"):
                yield from _matches(f"{folder}/{child}", names if name == "**" else rest)


def _upload(client: Any, path: str, content: Any) -> None:
    """An object appears when its stream is closed, unless a part of it has failed."""
    with client.open_output_stream(path, compression=None) as stream:
        stream.write(pyarrow.py_buffer(content))
