import os
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

from bayesmill.api.training import train
from bayesmill.demo import TRAIN
from bayesmill.training_options import TrainOptions
from tests.consoles import OWN_CONSOLE, stop


@pytest.fixture(scope="session")
def demo_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "demo.model"
    train([str(TRAIN)], str(path), TrainOptions(method="multinomial"))
    return path


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """The real command on a free loopback port. On leaving, it must stop cleanly and leave no file behind."""

    @contextmanager
    def serve(model, *options, key="", status=0, **popen):
        scratch = tmp_path_factory.mktemp("scratch")
        command = [sys.executable, "-m", "bayesmill", "serve", str(model), "--port", "0", *options]
        environment = {**os.environ, "BAYESMILL_API_KEY": key, "TMPDIR": str(scratch)}
        popen |= {"env": environment, "creationflags": OWN_CONSOLE}
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **popen) as process:
            try:
                url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    client.get("/healthz")
                    yield SimpleNamespace(url=url, client=client, process=process, scratch=scratch)
            finally:
                stop(process)
            assert "Traceback" not in (said := process.stderr.read()), said
        assert process.returncode == status
        assert not list(scratch.glob("bayesmill-*"))

    return serve


@pytest.fixture(scope="session")
def server(serving, demo_model):
    with serving(demo_model) as running:
        yield running
