"""What every request passes first: the checks on its host, key and size, and its count."""

import hmac
import ipaddress
from collections.abc import Callable
from functools import lru_cache
from time import perf_counter
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bayesmill.server.metrics import Metrics
from bayesmill.server.options import KEY_VARIABLE, MAX_BODY_BYTES, MAX_UPLOADING_BYTES, SHORT_BODY_BYTES

_JSON = (b"content-type", b"application/json")
_PRIVATE = "/model", "/metrics"  # the other routes that GET reaches reveal nothing about the model


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@lru_cache(maxsize=64)
def _names_loopback(host_header: bytes) -> bool:
    try:
        return is_loopback(urlsplit("//" + host_header.decode()).hostname or "")
    except ValueError:
        return False


class Middleware:
    """ASGI middleware. `shortcut` turns the body of a POST /predict into its answer, or gives None to pass it on."""

    def __init__(
        self,
        app: ASGIApp,
        shortcut: Callable[[bytes], bytes | None],
        metrics: Metrics,
        *,
        loopback: bool,
        key: str | None,
    ) -> None:
        self._app, self._shortcut, self.metrics, self._loopback = app, shortcut, metrics, loopback
        self._key = key.encode() if key else None
        self._uploading_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, path, headers = perf_counter(), scope["path"], dict(scope["headers"])
        is_post = scope["method"] == "POST"
        try:
            self._check_host(headers)
            if is_post or path in _PRIVATE:
                self._check_key(headers)
            body = await self._read_body(headers, receive) if is_post else b""
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, self._counting(send, path, started))
        except ClientDisconnect:
            return None

        # Every body is JSON, whatever `curl -d` calls it.
        scope = {**scope, "headers": [*(pair for pair in scope["headers"] if pair[0] != _JSON[0]), _JSON]}
        return await self._app(scope, _replaying(body, receive), self._counting(send, path, started))

    def answer_at_once(self, headers: dict[bytes, bytes], body: bytes) -> bytes | None:
        """The answer to a short POST /predict, or None if the request has to go through the routes."""
        try:
            self._check_host(headers)
            self._check_key(headers)
            return self._shortcut(body)
        except Exception:  # the routes meet it again, and say what is wrong
            return None

    def _counting(self, send: Send, path: str, started: float) -> Send:
        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.metrics.count_request(path, message["status"], perf_counter() - started)
            await send(message)

        return count_and_send

    def _check_host(self, headers: dict[bytes, bytes]) -> None:
        """A web page can point a name of its own at 127.0.0.1, but then the Host header carries that name."""
        if self._loopback and not _names_loopback(headers.get(b"host", b"")):
            raise HTTPException(403, "this server answers only to localhost and loopback addresses: check the Host")

    def _check_key(self, headers: dict[bytes, bytes]) -> None:
        if self._key is None:
            return
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        if not (hmac.compare_digest(key, self._key) and scheme.lower() == b"bearer"):
            detail = f"send the server's {KEY_VARIABLE} in the header `Authorization: Bearer KEY`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    async def _read_body(self, headers: dict[bytes, bytes], receive: Receive) -> bytes:
        chunks, size = [], 0
        declared = int(headers.get(b"content-length", 0))  # the HTTP parser has checked it; a chunked body has none
        try:
            while max(declared, size) <= MAX_BODY_BYTES:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(chunk := message.get("body", b""))
                size += len(chunk)
                self._uploading_bytes += len(chunk)
                if not message.get("more_body") and size <= MAX_BODY_BYTES:
                    return b"".join(chunks)
                if size > SHORT_BODY_BYTES and self._uploading_bytes > MAX_UPLOADING_BYTES:
                    raise HTTPException(503, "the server is receiving too many large requests: try again")
        finally:
            self._uploading_bytes -= size
        raise HTTPException(413, f"a request may hold at most {MAX_BODY_BYTES:,} bytes: send fewer texts at a time")


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
