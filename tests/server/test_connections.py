"""Clients that are slow, many or wordy, against a real server."""

import json
import re
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

from bayesmill import Classifier
from bayesmill.server.options import MAX_BODY_BYTES, MAX_HEADER_BYTES, MAX_PIPELINED, MAX_UPLOADING_BYTES
from tests.server.clients import BODY, REQUEST, answer_on, connect, head, label_from, model_saying, scrape, wait_until


@pytest.fixture(scope="module")
def impatient(serving, tmp_path_factory):
    path, labels = tmp_path_factory.mktemp("impatient") / "model", [f"{number:0100}" for number in range(100)]
    Classifier(method="multinomial").fit(["yes no"] * 200, labels * 2).save(path)
    with serving(path, "--timeout", "1", "--keep-alive", "3") as server:
        yield server


def is_held(server, connection):
    ports = [each.raddr.port for each in psutil.Process(server.process.pid).net_connections() if each.raddr]
    return connection.getsockname()[1] in ports


@pytest.mark.linux
def test_1100_connections_under_a_limit_of_1024_files_leave_reloading_alive(serving, tmp_path):
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    path = model_saying("old", tmp_path / "model")
    with serving(path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))) as server:
        with ExitStack() as stack:
            first, *_, last = (stack.enter_context(connect(server)) for _ in range(1100))
            with suppress(ConnectionError):  # a burst can take the last file, and then there is no room to say 503
                assert answer_on(last)[0] == 503
            model_saying("new", path)
            assert any(line.startswith("Serving version 2") for line in server.process.stderr)
            first.sendall(REQUEST)
            assert answer_on(first)[1]["label"] == "new"
        wait_until(lambda: psutil.Process(server.process.pid).num_fds() < 100)
        assert server.client.get("/healthz").json() == {"status": "ok", "version": 2}


def test_a_connection_too_many_is_told_so(serving, demo_model):
    with serving(demo_model, "--max-connections", "2", "--keep-alive", "60") as server:
        with connect(server) as second, connect(server) as third:
            status, answer = answer_on(third)
            assert status == 503
            assert "--max-connections" in answer["detail"]
            second.sendall(REQUEST)
            assert answer_on(second)[0] == 200
        assert scrape(server.client)["requests_total", "other", "503"] == 1


def test_200_stalled_uploads_hold_bounded_memory_and_then_none(serving, demo_model):
    upload = head(MAX_BODY_BYTES) + bytes(MAX_BODY_BYTES - 1)
    with serving(demo_model, "--timeout", "5") as server, ExitStack() as stack:
        process, stalled = psutil.Process(server.process.pid), []
        before = process.memory_info().rss
        for _ in range(200):
            stalled.append(stack.enter_context(connect(server, upload)))
            assert process.memory_info().rss - before < 1.5 * MAX_UPLOADING_BYTES
        assert label_from(server.client)
        assert {answer_on(connection)[0] for connection in stalled} <= {408, 503}
        wait_until(lambda: process.num_fds() < 64)
        assert server.client.post("/predict", content=BODY.ljust(MAX_BODY_BYTES)).status_code == 200


def test_a_request_that_stops_anywhere_is_timed_out(impatient):
    with ExitStack() as stack:
        silent, *stopped = (stack.enter_context(connect(impatient, REQUEST[:end])) for end in (0, 3, 30, -1))
        second = stack.enter_context(connect(impatient, REQUEST))
        assert answer_on(second)[0] == 200
        second.sendall(REQUEST[:30])
        for connection in *stopped, second:
            status, answer = answer_on(connection)
            assert status == 408
            assert "--timeout" in answer["detail"]
        assert silent.recv(1) == b""


def test_a_trickle_does_not_extend_the_timeout(impatient):
    with connect(impatient, head(1000)) as connection, pytest.raises(ConnectionError):  # noqa: PT012
        for _ in range(999):
            connection.sendall(b" ")
            time.sleep(0.05)


def test_a_client_that_takes_no_answer_is_dropped(impatient):
    body = json.dumps({"texts": ["yes"] * 2000, "top_k": 100}).encode()  # the answer is too long for a socket's buffer
    with connect(impatient, head(len(body)) + body) as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: not is_held(impatient, connection))


def test_an_idle_connection_lasts_for_keep_alive(impatient):
    with connect(impatient, REQUEST) as idle, connect(impatient, head(MAX_BODY_BYTES + 1)) as refused:
        assert answer_on(refused)[0] == 413
        refused.sendall(b" ")  # Uvicorn's own timer ends at any byte
        assert answer_on(idle)[0] == 200
        started = time.monotonic()
        assert idle.recv(1) == refused.recv(1) == b""
        assert time.monotonic() - started > 2  # not the timeout


def test_keep_alive_can_outlast_the_default(serving, demo_model):
    with serving(demo_model, "--keep-alive", "75") as server, connect(server, REQUEST) as connection:
        assert answer_on(connection)[0] == 200
        time.sleep(6)
        connection.sendall(REQUEST)
        assert answer_on(connection)[0] == 200


def test_the_limit_on_headers_is_exact(server):
    def status(size):
        start = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nCookie: "
        with connect(server) as connection:
            for _ in range(2):  # each request has the whole allowance
                connection.sendall(start.ljust(size - 4, b"a") + b"\r\n\r\n")
                if (found := answer_on(connection)[0]) != 200:
                    break
            return found

    assert (status(MAX_HEADER_BYTES), status(MAX_HEADER_BYTES + 1)) == (200, 431)


@pytest.mark.parametrize(
    "start",
    [
        b"GET /",
        b"GET / HTTP/1.1\r\nCookie: ",
        b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n \r\n0\r\nTrailer: ",
    ],
    ids=["address", "header", "trailer"],
)
def test_a_header_of_100_mb_is_not_read(server, start):
    with connect(server, start) as connection:
        with pytest.raises(ConnectionError):
            connection.sendall(b"a" * 100_000_000)
        assert answer_on(connection)[0] == 431


def test_short_and_other_requests_share_a_connection_in_order(server):
    chunked = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    chunked += b"1\r\n{\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(BODY) - 1, BODY[1:])
    from_java = REQUEST.replace(b"Host", b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHost")
    requests = REQUEST, chunked, from_java, head(2) + b"{}", from_java, REQUEST.replace(b"1.1", b"1.0")
    with connect(server, b"".join(requests)) as together, connect(server) as in_turn:
        statuses = []
        for request in requests:
            in_turn.sendall(request)
            statuses.append(answer_on(in_turn)[0])
        assert in_turn.recv(1) == b""
        answers = b"".join(iter(lambda: together.recv(1 << 16), b""))
    assert statuses == list(map(int, re.findall(rb"HTTP/1.1 (\d+)", answers))) == [200, 200, 200, 422, 200, 200]


@pytest.mark.parametrize("start", [b"hello", b"CONNECT localhost:1 HTTP/1.1", b"POST /predict HTTP/1.1\r\nno colon"])
def test_what_is_not_a_request_is_refused(server, start):
    with connect(server, start + b"\r\n\r\n") as connection:
        assert answer_on(connection)[0] == 400


def test_pipelined_requests_are_answered_up_to_a_limit(server):
    def answers(count):
        last = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
        with suppress(ConnectionError), connect(server, REQUEST * count + last) as connection:
            return b"".join(iter(lambda: connection.recv(1 << 16), b"")).count(b'"label"')
        return 0

    assert answers(MAX_PIPELINED - 1) == MAX_PIPELINED - 1
    assert answers(100 * MAX_PIPELINED) < 100 * MAX_PIPELINED
