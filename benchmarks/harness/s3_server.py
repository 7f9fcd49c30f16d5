"""A real S3 server on loopback, for tests and benchmarks: SeaweedFS, whose `weed` must be on the PATH."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow.fs

BUCKET = "corpora"
READER = "reader"  # an access key that may not write, with the same secret
_PORTS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
_STARTUP_SECONDS = 120


@contextmanager
def s3_server() -> Iterator[dict[str, str]]:
    """Gives the variables that lead a client to it, and to no other address. It has one bucket, `BUCKET`."""
    ports = dict(zip(_PORTS, _free_ports(len(_PORTS)), strict=True))
    key, secret = (os.urandom(16).hex() for _ in range(2))
    variables = {
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{ports['-s3.port']}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_SESSION_TOKEN": "",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with tempfile.TemporaryDirectory(prefix="s3-") as folder, Path(folder, "log").open("wb") as log:
        users = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": secret}], "actions": actions}
            for name, actions in {key: ["Admin"], READER: ["Read", "List"]}.items()
        ]
        Path(folder, "users.json").write_text(json.dumps({"identities": users}))
        command = ["weed", "server", "-s3", "-s3.config=users.json", "-dir=.", "-master.telemetry=false"]
        command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.domainName=localhost"]
        command += [f"-{part}.localSocket={folder}/{part}.sock" for part in ("s3", "filer")]
        command += ["-master.peers=none", "-volume.max=64", "-volume.minFreeSpace=100MiB"]
        command += [f"{flag}={port}" for flag, port in ports.items()]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
            try:
                _await_bucket(variables, server, Path(log.name))
                yield variables
            finally:
                server.kill()


def client(variables: Mapping[str, str]) -> Any:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    return pyarrow.fs.S3FileSystem(
        access_key=variables["AWS_ACCESS_KEY_ID"],
        secret_key=variables["AWS_SECRET_ACCESS_KEY"],
        endpoint_override=variables["AWS_ENDPOINT_URL_S3"],
        region=variables["AWS_REGION"],
        allow_bucket_creation=True,
        allow_delayed_open=True,
    )


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _await_bucket(variables: Mapping[str, str], server: subprocess.Popen[bytes], log: Path) -> None:
    deadline, store = time.monotonic() + _STARTUP_SECONDS, client(variables)
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            store.create_dir(BUCKET)
            with store.open_output_stream(f"{BUCKET}/ready") as file:
                file.write(b"ready")
            return
        time.sleep(0.2)
    raise RuntimeError(f"the S3 server did not start. Its log ends:\n{log.read_text(errors='replace')[-2000:]}")
