"""Starting the server: its socket, its snapshots and its workers."""

import multiprocessing
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import replace
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, cast

import uvicorn
from uvicorn.supervisors import Multiprocess

from bayesmill.errors import BayesmillError
from bayesmill.progress import note, show_progress
from bayesmill.server.app import create_app
from bayesmill.server.connections import Connection, allow_connections
from bayesmill.server.metrics import Metrics
from bayesmill.server.middleware import Middleware, is_loopback
from bayesmill.server.options import KEY_VARIABLE, ServeOptions
from bayesmill.server.snapshots import Publisher, Subscriber, polling

_WINDOWS_STOP_SECONDS = 60


def serve(path: str, options: ServeOptions) -> None:
    """Answer requests until interrupted."""
    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    if not (is_loopback(options.host) or key):
        raise BayesmillError(
            f"--host {options.host} can be reached from other machines: set {KEY_VARIABLE} to a long random secret"
        )
    if (allowed := allow_connections(options.max_connections)) < options.max_connections:
        note(f"The limit on open files (`ulimit -n`) leaves each worker {allowed:,} connections")
        options = replace(options, max_connections=allowed)
    with tempfile.TemporaryDirectory(prefix="bayesmill-serve-", ignore_cleanup_errors=True) as folder:
        publisher = Publisher(path, Path(folder))
        with polling(publisher.refresh), listen(options.host, options.port) as listener:
            host = f"[{options.host}]" if ":" in options.host else options.host
            note(f"Serving {path} at http://{host}:{listener.getsockname()[1]} (Ctrl-C stops)")
            run_workers(partial(_worker_app, Path(folder), Path(path).name, options, key), listener, options)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise BayesmillError(f"cannot listen on {host}, port {port} ({reason}): change --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit it
    return listener


def run_workers(make_app: Callable[[], Middleware], listener: socket.socket, options: ServeOptions) -> None:
    """Each worker calls `make_app`. Several are spawned, so it has to be picklable."""
    config = uvicorn.Config(
        make_app,
        factory=True,
        workers=options.workers,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        http=cast(Any, partial(Connection, options)),
        ws="none",
        timeout_keep_alive=options.keep_alive,
        timeout_worker_healthcheck=60,  # on a busy machine, Uvicorn's 5 seconds kill workers that are still starting
    )
    hangup = _hangup_handler()  # chosen first, since Multiprocess installs its own, which restarts the workers
    if options.workers == 1:
        run: Callable[[], None] = partial(uvicorn.Server(config).run, [listener])
    else:
        run = _Supervisor(config, [listener]).run
    with _handling_hangup(hangup):
        run()


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        self.sockets[0].close()  # so that new clients are refused, not left waiting, while the last requests finish
        if sys.platform == "win32":  # it cannot signal one process, but the console's Ctrl-C has reached them all
            for worker in self.processes:
                worker.process.join(_WINDOWS_STOP_SECONDS)
                worker.kill()
        else:
            super().terminate_all()


def _worker_app(folder: Path, name: str, options: ServeOptions, key: str | None) -> Middleware:
    subscriber, metrics = Subscriber(folder, name), Metrics(folder)
    parent = multiprocessing.parent_process() if options.workers > 1 else None
    if parent:
        show_progress()  # for the reason why a model cannot be loaded
        threading.Thread(target=_stop_after, args=(parent,), daemon=True).start()

    @asynccontextmanager
    async def following(_: object) -> AsyncIterator[None]:
        with closing(metrics), polling(subscriber.refresh), _handling_hangup(_hangup_handler()):
            yield
        if parent and not parent.is_alive():  # it was killed, and could not clean up
            shutil.rmtree(folder, ignore_errors=True)

    return create_app(subscriber, metrics, loopback=is_loopback(options.host), key=key, lifespan=following)


def _stop_after(parent: BaseProcess) -> None:
    parent.join()
    _stop()


def _stop(*_: object) -> None:
    """On SIGTERM, Uvicorn stops listening and lets the requests finish."""
    signal.raise_signal(signal.SIGTERM)


def _hangup_handler() -> Any:
    """SIGHUP is to act as SIGTERM does, except under nohup. None where it cannot be handled."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        return None
    return signal.SIG_IGN if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else _stop


@contextmanager
def _handling_hangup(handler: Any) -> Iterator[None]:
    with ExitStack() as stack:
        if handler is not None:
            stack.callback(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, handler))
        yield
