"""Limits on a client's connection, of which Uvicorn has none: its time, the size of its headers, and their number."""

import asyncio
import json
import sys
from enum import Enum, auto
from time import monotonic
from typing import Any

from httptools import HttpParserError, HttpParserUpgrade
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

from bayesmill.server.options import MAX_HEADER_BYTES, MAX_PIPELINED, ServeOptions
from bayesmill.server.shortcut import ShortcutProtocol

_CHECK_SECONDS = 0.5
_SPARE_FILES = 64  # for the models, the event loop and Python's imports


def allow_connections(wanted: int) -> int:
    """Raise the limit on open files to fit this many connections, and say how many do fit."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = wanted + _SPARE_FILES if hard == resource.RLIM_INFINITY else min(wanted + _SPARE_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max(files - _SPARE_FILES, 1)


class _Phase(Enum):
    OPENED = auto()
    RECEIVING = auto()
    ANSWERING = auto()
    SENDING = auto()
    IDLE = auto()


class Connection(ShortcutProtocol):
    """One timer looks at the connection twice a second, which costs less than a timer for each request would."""

    def __init__(self, options: ServeOptions, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._options = options
        self._running: RequestResponseCycle | None = None
        self._header_bytes = 0  # received since the last end of headers or piece of a body
        self._phase, self._phase_scope, self._since = _Phase.OPENED, self.scope, monotonic()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(_CHECK_SECONDS, self._check_time)
        if len(self.connections) > self._options.max_connections:
            self.connections.discard(self)
            self._refuse(503, "the server has too many connections: try again, or raise its --max-connections")

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        if self._running:  # Uvicorn tells only the last of pipelined requests, and the first would write on
            self._running.disconnected = True
        super().connection_lost(exc)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        super()._start_asgi_task(cycle, app)

    def data_received(self, data: bytes) -> None:
        """The parser keeps a header until it ends, so it is given no more at a time than the limit has room for."""
        room = MAX_HEADER_BYTES - self._header_bytes
        piece = data[:room]
        self._header_bytes += len(piece)
        self._parse(piece)
        if self._header_bytes >= MAX_HEADER_BYTES:
            self._refuse(431, f"a request's address and headers may hold at most {MAX_HEADER_BYTES:,} bytes")
        elif len(self.pipeline) > MAX_PIPELINED:
            self.transport.abort()
        elif len(data) > room and not self.transport.is_closing():
            self.data_received(data[room:])

    def _parse(self, data: bytes) -> None:
        """Java's HttpClient offers an upgrade to HTTP/2, and the parser then skips the body. So it starts again."""
        self._unset_keepalive_if_required()
        try:
            self.parser.feed_data(data)
        except HttpParserError:
            self._refuse(400, "the request is not valid HTTP/1.1")
        except HttpParserUpgrade as upgrade:
            method, version = self.parser.get_method(), self.parser.get_http_version().encode()
            if method == b"CONNECT":
                self._refuse(400, "the server is not a proxy")
                return
            headers = b"".join(b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade")
            self._parse(b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version, headers) + data[upgrade.args[0] :])

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def shutdown(self) -> None:
        """Uvicorn would drop a request whose headers are still arriving."""
        if self._current_phase() is _Phase.RECEIVING:
            self.retire(within=0)
        else:
            super().shutdown()

    def _current_phase(self) -> _Phase:
        if self.transport.get_write_buffer_size():
            return _Phase.SENDING
        if not self.scope:
            return _Phase.OPENED
        if self.scope is self.answered_scope:
            return _Phase.IDLE
        if not self.cycle or self.cycle.scope is not self.scope:
            return _Phase.RECEIVING
        if self.cycle.response_complete:
            return _Phase.IDLE
        return _Phase.RECEIVING if self.cycle.more_body else _Phase.ANSWERING

    def _check_time(self) -> None:
        self._timer = self.loop.call_later(_CHECK_SECONDS, self._check_time)
        phase = self._current_phase()
        if phase is not self._phase or self.scope is not self._phase_scope:  # each request has a scope of its own
            self._phase, self._phase_scope, self._since = phase, self.scope, monotonic()
        limit = self._options.keep_alive if phase is _Phase.IDLE else self._options.timeout
        if phase is _Phase.ANSWERING or monotonic() - self._since < limit:
            return
        if phase is _Phase.RECEIVING:
            self._refuse(408, f"the request did not arrive within the server's --timeout of {limit} s")
        else:
            self.transport.abort()

    def _refuse(self, status: int, detail: str) -> None:
        if not self.transport.is_closing():
            self.app.metrics.count_refusal(status)
            self.respond(status, json.dumps({"detail": detail}).encode(), is_last=True)
