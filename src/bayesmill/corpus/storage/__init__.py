"""Local paths and URLs: listing, opening and writing them."""

from bayesmill.corpus.storage.files import (
    Status,
    children,
    explained,
    hdfs_client,
    is_remote,
    make_folder,
    matches,
    open_file,
    protect_inputs,
    read_start,
    remove,
    rename,
    shown,
    status,
    write_aside,
)

__all__ = [
    "Status",
    "children",
    "explained",
    "hdfs_client",
    "is_remote",
    "make_folder",
    "matches",
    "open_file",
    "protect_inputs",
    "read_start",
    "remove",
    "rename",
    "shown",
    "status",
    "write_aside",
]
