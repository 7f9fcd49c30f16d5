"""A shortcut for the commonest request: a short POST /predict is answered as soon as it is parsed, in one write.

ASGI's task and messages, and FastAPI's routing, cost several times what classifying a short text does.
"""

from math import inf
from time import perf_counter
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from bayesmill.server.middleware import Middleware
from bayesmill.server.options import SHORT_BODY_BYTES


class ShortcutProtocol(HttpToolsProtocol):
    """Holds such a request back from Uvicorn, and passes it on if it turns out to be long, wrong or refused."""

    app: Middleware

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.answered_scope: object = None  # of the last request that took the shortcut
        self._held: bytes | None = None  # the body so far

    def on_headers_complete(self) -> None:
        is_next = (self.cycle is None or self.cycle.response_complete) and not self.flow.write_paused
        if is_next and self.url == b"/predict" and self.parser.get_method() == b"POST" and not self.expect_100_continue:
            self._started, self._named_headers = perf_counter(), dict(self.headers)
            if int(self._named_headers.get(b"content-length", 0)) <= SHORT_BODY_BYTES:
                self._held = b""
                return
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._held is None:
            super().on_body(body)
        elif len(self._held) + len(body) > SHORT_BODY_BYTES:  # a chunked body declares no length
            self._pass_on(self._held + body)
        else:
            self._held += body

    def on_message_complete(self) -> None:
        if self._held is not None:
            if answer := self.app.answer_at_once(self._named_headers, self._held):
                return self._send(answer)
            self._pass_on(self._held)
        return super().on_message_complete()

    def _pass_on(self, body: bytes) -> None:
        self._held = None
        super().on_headers_complete()
        super().on_body(body)

    def _send(self, answer: bytes) -> None:
        self._held, self.answered_scope = None, self.scope
        self.app.metrics.count_request("/predict", 200, perf_counter() - self._started)
        is_reused = self.parser.should_keep_alive() and self.parser.get_http_version() != "1.0"
        self.respond(200, answer, is_last=not is_reused or self.deadline < inf)  # stopping sets the deadline

    def respond(self, status: int, json: bytes, is_last: bool) -> None:
        if self.transport.is_closing():
            return
        headers = b"connection: close\r\n" if is_last else b""
        for header in self.server_state.default_headers:
            headers += b"%b: %b\r\n" % header
        self.transport.write(
            b"%b%bcontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
            % (STATUS_LINE[status], headers, len(json), json)
        )
        if is_last:
            self.transport.close()
