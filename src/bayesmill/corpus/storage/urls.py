"""Which file system a path is on."""

import re

from bayesmill.errors import BayesmillError

_REMOTE = re.compile(r"((?:hdfs|viewfs|s3a?)://[^/]*)(.*)", re.DOTALL)
_ANY_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")  # Path leaves one slash of two; one letter is a Windows drive
_PASSWORD = re.compile(r"(?<=://)[^/:@]+:(?!\d+/)[^@]*@")  # a secret key may hold slashes
_S3_COMPATIBLE = ("oss", "cos", "cosn", "obs", "bos", "tos", "gs", "r2", "s3n")


def is_remote(path: str) -> bool:
    return _REMOTE.match(path) is not None


def is_s3(path: str) -> bool:
    return path.startswith(("s3://", "s3a://"))


def is_hdfs(path: str) -> bool:
    return is_remote(path) and not is_s3(path)


def split_url(url: str) -> tuple[str, str]:
    """A remote URL's file system, which is the URL without its path, and that path."""
    file_system, path = _REMOTE.findall(url)[0]
    return file_system, path or "/"


def check_scheme(path: str, action: str = "write") -> None:
    """The local file system would take any other URL for the name of a folder."""
    if not _ANY_URL.match(path) or is_remote(path):
        return
    if path.partition(":")[0] in _S3_COMPATIBLE:
        way_out = "start it with s3://, and set AWS_ENDPOINT_URL to the store's S3 address"
    else:
        way_out = "copy it to one of those" if action == "read" else "write a local path, and copy that"
    raise BayesmillError(
        f"cannot {action} {shown(path)}: only local paths, hdfs:// and s3:// URLs are supported; {way_out}"
    )


def shown(path: str, action: str = "read") -> str:
    """The path as messages name it."""
    return f"standard {'input' if action == 'read' else 'output'}" if path == "-" else _PASSWORD.sub("***@", path)
