"""POST /predict under a few seconds of load from wrk on loopback, while the model is swapped, and beside 0.2.0.

Needs `wrk`, and the project's git history.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.harness import Bench
from benchmarks.released import tree_environments, tree_models

SECONDS, CONNECTIONS, SWAPS = 6, 16, 10
SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/predict", {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Server(NamedTuple):
    address: str
    process: psutil.Process


class Load(NamedTuple):
    rate: float  # requests a second
    slowest: float  # the 99th percentile, in milliseconds
    errors: float
    cpu_microseconds: float  # the server's, for a request


def run(bench: Bench) -> None:
    corpus, served = bench.corpus("thucnews_titles"), bench.scratch / "served.model"
    models = [bench.scratch / "auto.model", bench.scratch / "multinomial.model"]
    for model in models:
        bench.ours("train", corpus, "-o", model, "--method", model.stem, repeats=1)
    shutil.copyfile(models[0], served)

    def swap() -> None:
        for number in range(1, SWAPS + 1):
            time.sleep(SECONDS / (SWAPS + 2))
            shutil.copyfile(models[number % 2], served)

    with _server("bayesmill", "serve", served, "--port", 0) as server:
        ours = _load(bench, server, swap)
        swaps = _health(server.address)["version"] - 1
    bench.report.figure("requests a second, bayesmill", ours.rate)
    bench.report.figure("99th percentile of latency", ours.slowest, " ms")
    bench.report.figure("models swapped in", swaps, at_least=SWAPS)
    bench.report.figure("errors", ours.errors, at_most=0)
    if bench.peers:
        with _server("benchmarks.peers.sklearn_server", corpus) as server:
            peer = _load(bench, server)
        if peer.errors:
            raise SystemExit("the scikit-learn server failed some requests, so its rate means nothing")
        bench.report.figure("requests a second, the same server around rjieba + scikit-learn", peer.rate)
        bench.report.figure("ratio", ours.rate / peer.rate, "x", at_least=5)
        release(bench)


def release(bench: Bench) -> None:
    """This server and 0.2.0's take turns. Both serve the model that 0.2.0 trains; then ours serves its own."""
    (new_model, old_model), (_, old) = tree_models(bench, "thucnews_titles", "auto"), tree_environments(bench)
    contenders = {"0.2.0": (old_model, old), "now, 0.2.0's model": (old_model, {}), "now": (new_model, {})}
    with ExitStack() as stack:
        servers = [
            stack.enter_context(_server("bayesmill", "serve", model, "--port", 0, **environment))
            for model, environment in contenders.values()
        ]
        rounds = [[_load(bench, server) for server in servers] for _ in range(bench.repeats)]
    if any(load.errors for loads in rounds for load in loads):
        raise SystemExit("a server failed some requests, so its rate means nothing")
    rates = [max(load.rate for load in loads) for loads in zip(*rounds, strict=True)]
    costs = [min(load.cpu_microseconds for load in loads) for loads in zip(*rounds, strict=True)]
    bench.report.table(
        ["server", "requests a second", "against 0.2.0", "µs of CPU a request"],
        [
            [name, f"{rate:,.0f}", f"{rate / rates[0]:.2f}x", cost]
            for name, rate, cost in zip(contenders, rates, costs, strict=True)
        ],
    )


@contextmanager
def _server(module: str, *arguments: object, **environment: str) -> Iterator[Server]:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", env=os.environ | environment) as process:
        try:
            address = next(found[1] for line in process.stderr if (found := re.search(r"http://(\S+)", line)))
            _health(address)
            yield Server(address, psutil.Process(process.pid))
        finally:
            process.terminate()


def _health(address: str) -> Any:
    connection = HTTPConnection(address, timeout=120)
    connection.request("GET", "/healthz")
    return json.load(connection.getresponse())


def _load(bench: Bench, server: Server, meanwhile: Callable[[], None] = lambda: None) -> Load:
    """Each request holds one test headline."""
    if not shutil.which("wrk"):
        raise SystemExit("the serving benchmark needs wrk")
    script, bodies = Path(bench.scratch, "load.lua"), Path(bench.scratch, "bodies")
    lines = bench.corpus("thucnews_titles", "test").read_text("utf-8").split("\n")
    texts = [line.partition("\t")[2] for line in lines if line]
    bodies.write_text("\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts), "utf-8")
    script.write_text(SCRIPT)
    command = [
        "wrk",
        "-t1",
        f"-c{CONNECTIONS}",
        f"-d{SECONDS}s",
        "-s",
        script,
        f"http://{server.address}",
        "--",
        bodies,
    ]
    before = sum(server.process.cpu_times()[:2])
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        meanwhile()
        requests, *figures = map(float, process.communicate()[0].splitlines()[-1].split())
    return Load(*figures, (sum(server.process.cpu_times()[:2]) - before) / requests * 1e6)
