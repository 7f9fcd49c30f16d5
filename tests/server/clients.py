"""What the server's tests do as its clients."""

import json
import socket
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from bayesmill import Classifier

MANUAL = (Path(__file__).parents[2] / "docs" / "serving.md").read_text("utf-8")
BODY = b'{"text": "yes"}'


def model_saying(label, path):
    Classifier(method="multinomial").fit(["yes", "no"], [label, "other"]).save(path)
    return path


def label_from(client):
    return client.post("/predict", content=BODY).raise_for_status().json()["label"]


def wait_until(condition, message=None):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, message
        time.sleep(0.02)


@contextmanager
def suspended(processes):
    with ExitStack() as stack:
        for process in processes:
            process.suspend()
            stack.callback(process.resume)
        yield


def connect(server, sending=b""):
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)
    connection.sendall(sending)
    return connection


def is_listening(server):
    try:
        connect(server).close()
    except ConnectionError:
        return False
    return True


def head(length):
    return b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


REQUEST = head(len(BODY)) + BODY


def answer_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


def scrape(client):
    """Each sample of /metrics, under its name and the values of its labels in the order of their names."""
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    samples = (sample for family in families for sample in family.samples)
    return Counter(
        {
            (name.removeprefix("bayesmill_"), *(labels[key] for key in sorted(labels))): value
            for name, labels, value, *_ in samples
        }
    )
