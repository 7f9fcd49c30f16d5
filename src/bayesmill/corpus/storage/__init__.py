"""Local paths and URLs: listing, opening and writing them."""

from bayesmill.corpus.storage.files import (
    children,
    explained,
    for_each,
    hdfs_client,
    make_folder,
    matches,
    open_file,
    read_start,
    remove,
    rename,
    status,
    version,
)
from bayesmill.corpus.storage.protection import protect_inputs, protect_other_files
from bayesmill.corpus.storage.remote import BUFFER_BYTES, Status
from bayesmill.corpus.storage.replacement import copy_access, write_aside
from bayesmill.corpus.storage.urls import check_scheme, is_hdfs, is_remote, is_s3, shown, split_url

__all__ = [
    "BUFFER_BYTES",
    "Status",
    "check_scheme",
    "children",
    "copy_access",
    "explained",
    "for_each",
    "hdfs_client",
    "is_hdfs",
    "is_remote",
    "is_s3",
    "make_folder",
    "matches",
    "open_file",
    "protect_inputs",
    "protect_other_files",
    "read_start",
    "remove",
    "rename",
    "shown",
    "split_url",
    "status",
    "version",
    "write_aside",
]
