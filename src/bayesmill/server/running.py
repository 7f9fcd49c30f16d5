"""Starting the server: its socket, its snapshots and its workers."""

import os
import socket
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from bayesmill.errors import BayesmillError
from bayesmill.progress import note
from bayesmill.server.app import create_app
from bayesmill.server.middleware import is_loopback
from bayesmill.server.options import KEY_VARIABLE, ServeOptions
from bayesmill.server.snapshots import Publisher, Subscriber, polling


def serve(path: Path, options: ServeOptions) -> None:
    """Answer requests until interrupted."""
    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    loopback = is_loopback(options.host)
    if not (loopback or key):
        raise BayesmillError(
            f"--host {options.host} can be reached from other machines: set {KEY_VARIABLE} to a long random secret"
        )
    with tempfile.TemporaryDirectory(prefix="bayesmill-serve-", ignore_cleanup_errors=True) as folder:
        publisher = Publisher(path, Path(folder))
        with polling(publisher.refresh), listen(options.host, options.port) as listener:
            host = f"[{options.host}]" if ":" in options.host else options.host
            note(f"Serving {path} at http://{host}:{listener.getsockname()[1]} (Ctrl-C stops)")
            run_workers(partial(_worker_app, Path(folder), loopback, key), listener, options.workers)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise BayesmillError(f"cannot listen on {host}, port {port} ({reason}): change --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit it
    return listener


def run_workers(make_app: Callable[[], ASGIApp], listener: socket.socket, workers: int) -> None:
    """Each worker calls `make_app`. Several are spawned, so it has to be picklable."""
    config = uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=1,
    )
    if workers == 1:
        uvicorn.Server(config).run([listener])
    else:
        Multiprocess(config, [listener]).run()


def _worker_app(folder: Path, loopback: bool, key: str | None) -> ASGIApp:
    subscriber = Subscriber(folder)

    @asynccontextmanager
    async def following(_: object) -> AsyncIterator[None]:
        with polling(subscriber.refresh):
            yield

    return create_app(subscriber, loopback=loopback, key=key, lifespan=following)
