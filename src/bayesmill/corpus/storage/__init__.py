"""Local paths and URLs: listing, opening and writing them."""

from bayesmill.corpus.storage.files import (
    Status,
    check_scheme,
    children,
    explained,
    hdfs_client,
    is_remote,
    make_folder,
    matches,
    open_file,
    read_start,
    remove,
    rename,
    shown,
    status,
)
from bayesmill.corpus.storage.protection import protect_inputs, protect_other_files
from bayesmill.corpus.storage.replacement import copy_access, write_aside

__all__ = [
    "Status",
    "check_scheme",
    "children",
    "copy_access",
    "explained",
    "hdfs_client",
    "is_remote",
    "make_folder",
    "matches",
    "open_file",
    "protect_inputs",
    "protect_other_files",
    "read_start",
    "remove",
    "rename",
    "shown",
    "status",
    "write_aside",
]
