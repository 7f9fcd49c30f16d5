"""Fetch an object from S3 and do nothing with it. Prints megabytes a second.

Usage: download plain|corpus URL
`plain` is one GET of the whole object by curl. `corpus` opens it as an input, and parses every record, as commands do.
"""

import os
import subprocess
import sys
import time

from bayesmill.corpus import ReadOptions, open_corpus, storage
from bayesmill.engines.local import LocalEngine


def plain(url: str) -> None:
    address = f"{os.environ['AWS_ENDPOINT_URL_S3']}/{url.removeprefix('s3://')}"
    user = f"user = {os.environ['AWS_ACCESS_KEY_ID']}:{os.environ['AWS_SECRET_ACCESS_KEY']}"
    signed = ["--aws-sigv4", f"aws:amz:{os.environ['AWS_REGION']}:s3", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    command = ["curl", "--silent", "--fail", "--noproxy", "*", *signed, "--config", "-", "-o", os.devnull, address]
    subprocess.run(command, input=user, text=True, check=True)


def corpus(url: str) -> None:
    LocalEngine().summarise(open_corpus([url], ReadOptions(), labelled=True), len)


if __name__ == "__main__":
    read, url, seconds = {"plain": plain, "corpus": corpus}[sys.argv[1]], sys.argv[2], []
    for _ in range(4):  # the first loads the kernels
        start = time.perf_counter()
        read(url)
        seconds.append(time.perf_counter() - start)
    found = storage.status(url)
    print(((found and found.size) or 0) / 1e6 / min(seconds))
