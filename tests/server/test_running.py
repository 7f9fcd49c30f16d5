import os
import shutil
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from bayesmill.api.serving import serve
from bayesmill.errors import BayesmillError
from bayesmill.server.options import KEY_VARIABLE, ServeOptions
from tests.server.clients import label_from, model_saying, wait_until

MOST_REQUESTS = 20_000


def test_two_workers_share_the_model_and_drop_no_request_across_ten_swaps(serving, tmp_path):
    path, finished = model_saying("0", tmp_path / "served.model"), threading.Event()

    def ask_meanwhile(url):
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            return [int(label_from(client)) for _ in range(MOST_REQUESTS) if not finished.wait(0.002)]

    def mapped_models(process):
        return {Path(area.path).name for area in process.memory_maps() if ".model" in area.path}

    with serving(path, "--workers", "2") as server, ThreadPoolExecutor() as pool:
        assert label_from(server.client) == "0"
        askers = [pool.submit(ask_meanwhile, server.url) for _ in range(3)]
        try:
            for label in map(str, range(1, 11)):
                (os.replace if int(label) % 2 else shutil.copyfile)(model_saying(label, tmp_path / "new.model"), path)
                wait_until(lambda wanted=label: label_from(server.client) == wanted)
        finally:
            finished.set()
        for labels in (asker.result() for asker in askers):
            assert labels == sorted(labels)
            assert len(set(labels)) > 5
        if sys.platform != "linux":  # elsewhere psutil lists no mapped files, or the model is not one
            return
        newest = f"{server.client.get('/healthz').json()['version']}.model"
        workers = psutil.Process(server.process.pid).children()
        wait_until(lambda: sum(mapped_models(worker) == {newest} for worker in workers) == 2)
        assert len(list(server.scratch.glob("*/*.model"))) == 2


def test_a_bad_or_missing_file_leaves_the_old_model_serving(serving, tmp_path):
    path = model_saying("old", tmp_path / "served.model")
    good = path.read_bytes()
    with serving(path) as server:
        for spoil in lambda: path.write_bytes(good[:-9]), lambda: path.write_bytes(b""), path.unlink:
            spoil()
            complaint = server.process.stderr.readline()
            assert complaint.startswith("Still serving version 1")
            assert str(path) in complaint
            assert label_from(server.client) == "old"
            assert server.client.get("/healthz").json() == {"status": "stale", "version": 1}
        model_saying("new", path)
        assert server.process.stderr.readline().startswith("Serving version 2")
        assert label_from(server.client) == "new"
        assert server.client.get("/healthz").json() == {"status": "ok", "version": 2}


def test_what_cannot_start_says_why(demo_model, monkeypatch, tmp_path):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with pytest.raises(BayesmillError, match=KEY_VARIABLE):
        serve(str(tmp_path / "absent.model"), ServeOptions(host="0.0.0.0"))
    with pytest.raises(BayesmillError, match=r"cannot read .*absent\.model"):
        serve(str(tmp_path / "absent.model"))
    with pytest.raises(BayesmillError, match="is not a bayesmill model"):
        serve(__file__)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BayesmillError, match="change --port"):
        serve(str(demo_model), ServeOptions(port=taken.getsockname()[1]))
