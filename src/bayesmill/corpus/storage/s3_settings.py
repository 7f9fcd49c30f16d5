"""Where S3 is and who we are there. No key may reach a message, a log or a job's configuration."""

import configparser
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from bayesmill.corpus.storage.hadoop_site import site_properties

_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_ENDPOINT = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
_REGION = ("AWS_REGION", "AWS_DEFAULT_REGION")
_STYLE = "AWS_S3_ADDRESSING_STYLE"


def client_options(scheme: str, bucket: str) -> dict[str, Any]:
    """Arguments for PyArrow's S3FileSystem. Without keys among them, it finds its own as all of AWS's tools do."""
    options = {
        "endpoint_override": _variable(*_ENDPOINT),
        "region": _variable(*_REGION),
        "force_virtual_addressing": _variable(_STYLE) == "virtual",
        "tls_ca_file_path": _variable("AWS_CA_BUNDLE"),
    }
    if scheme == "s3a":
        options |= _hadoop_options(bucket)
    if options["endpoint_override"]:  # or the client would ask the machine's metadata service for a region
        options["region"] = options["region"] or "us-east-1"
    return {name: value for name, value in options.items() if value}


def task_variables() -> dict[str, str]:
    """The environment in which a task reaches S3 as this process does. With no keys here, it uses its node's role."""
    names = (*_ENDPOINT, *_REGION, _STYLE, "AWS_EC2_METADATA_DISABLED")
    variables = {name: os.environ[name] for name in names if name in os.environ}
    keys = os.environ if _variable(_KEYS[0]) else _profile()
    return variables | ({name: keys.get(name, "") for name in _KEYS} if keys.get(_KEYS[0]) else {})


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _profile() -> dict[str, str]:
    profiles = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error, UnicodeError, KeyError):  # a parsing error would quote the file
        profiles.read(Path(_variable("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials").expanduser(), "utf-8")
        return {name.upper(): value for name, value in profiles[_variable("AWS_PROFILE") or "default"].items()}
    return {}


def _hadoop_options(bucket: str) -> dict[str, Any]:
    properties = site_properties()

    def setting(name: str) -> str:
        return properties.get(f"fs.s3a.bucket.{bucket}.{name}") or properties.get(f"fs.s3a.{name}", "")

    options: dict[str, Any] = {"region": setting("endpoint.region")} if setting("endpoint.region") else {}
    if setting("endpoint"):
        options["endpoint_override"] = setting("endpoint")
        options["scheme"] = "http" if setting("connection.ssl.enabled") == "false" else "https"
        options["force_virtual_addressing"] = setting("path.style.access") != "true"
    if setting("access.key") and setting("secret.key"):
        options["access_key"], options["secret_key"] = setting("access.key"), setting("secret.key")
        options["session_token"] = setting("session.token")
    return options
