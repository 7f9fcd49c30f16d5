"""Signals, and processes that die or run out of files."""

import os
import signal
import time

import httpx
import psutil
import pytest

from tests.server.clients import (
    REQUEST,
    answer_on,
    connect,
    is_listening,
    label_from,
    model_saying,
    scrape,
    suspended,
    wait_until,
)

pytestmark = pytest.mark.linux


def workers_of(server, count):
    """The processes that answer requests, once each has answered one."""
    wait_until(lambda: len(list(server.scratch.glob("*/worker-*"))) == count)
    workers = [psutil.Process(int(path.name.split("-")[1])) for path in server.scratch.glob("*/worker-*")]
    for worker in workers:
        with suspended({*workers} - {worker}), connect(server, b"GET /healthz HTTP/1.0\r\n\r\n") as connection:
            answer_on(connection)
    return workers


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_lets_requests_finish_and_cleans_up(serving, demo_model, name, workers):
    terminal = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL), "start_new_session": True}
    with serving(demo_model, "--workers", str(workers), **terminal) as server:
        started = workers_of(server, workers)
        with connect(server, REQUEST) as in_headers, connect(server, REQUEST) as in_body:
            unfinished = (in_headers, 30), (in_body, -1)
            for connection, end in unfinished:
                answer_on(connection)  # so it has been accepted
                connection.sendall(REQUEST[:end])
            (os.killpg if name == "SIGHUP" else os.kill)(server.process.pid, getattr(signal, name))  # as terminals do
            wait_until(lambda: not is_listening(server))
            time.sleep(1.5)  # a slow client
            for connection, end in unfinished:
                connection.sendall(REQUEST[end:])
                assert answer_on(connection)[0] == 200
        server.process.wait(60)
        assert all(map(has_ended, started))


def test_under_nohup_a_hangup_changes_nothing(serving, demo_model):
    nohup = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN), "start_new_session": True}
    with serving(demo_model, "--workers", "2", **nohup) as server:
        started = workers_of(server, 2)
        os.killpg(server.process.pid, signal.SIGHUP)
        time.sleep(1)
        assert label_from(server.client)
        assert not any(map(has_ended, started))


def test_workers_die_with_their_parent_and_clean_up(serving, demo_model):
    with serving(demo_model, "--workers", "2", status=-signal.SIGKILL) as server:
        workers_of(server, 2)
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
        wait_until(lambda: all(map(has_ended, children)))
        assert not is_listening(server)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_worker_with_no_file_left_says_so_and_recovers(serving, tmp_path, workers):
    path = model_saying("old", tmp_path / "model")
    with serving(path, "--workers", str(workers), "--keep-alive", "60") as server:
        starved, log = workers_of(server, workers)[0], server.process.stderr
        soft, hard = starved.rlimit(psutil.RLIMIT_NOFILE)
        starved.rlimit(psutil.RLIMIT_NOFILE, (3, hard))
        model_saying("new", path)
        complaint = log.readline()
        assert complaint.startswith("Still serving version 1")
        assert "Too many open files" in complaint
        time.sleep(0.5)
        assert server.client.get("/healthz").json()["status"] == "stale"
        starved.rlimit(psutil.RLIMIT_NOFILE, (soft, hard))
        assert any(line.startswith("Serving version 2") for line in log)
        assert all("-2-ok" in report.name for report in server.scratch.glob("*/*.report"))
        assert label_from(server.client) == "new"
        assert server.client.get("/healthz").json() == {"status": "ok", "version": 2}


def test_metrics_add_up_over_workers_and_outlive_them(serving, tmp_path):
    with serving(model_saying("sure", tmp_path / "model"), "--workers", "2") as server:
        first, second = workers_of(server, 2)
        with httpx.Client(base_url=server.url, headers={"connection": "close"}, timeout=60, trust_env=False) as client:
            for other, total in (first, 10), (second, 20):  # so that each worker answers ten
                with suspended([other]):
                    assert [label_from(client) for _ in range(10)] == ["sure"] * 10
                    counts = scrape(client)
                assert counts["labels_total", "sure"] == counts["requests_total", "/predict", "200"] == total
            first.kill()
            wait_until(lambda: len(list(server.scratch.glob("*/*.counters"))) == 3)
            counts = scrape(client)
            assert (counts["texts_total",], counts["model_stale",]) == (20, 0)
