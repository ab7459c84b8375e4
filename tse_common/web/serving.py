"""Listens on a port, and serves HTTP on it with uvicorn."""

import asyncio
import errno
import signal
import socket
from collections.abc import Coroutine
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tse_common.errors import TseError

IDLE_SECONDS = 10
MAX_REQUEST_HEAD_BYTES = 2**21
# The parser takes no longer URL. One that is cut here is still past the guard's limit, which names the cause.
_MAX_URL_BYTES = 2**16 - 1


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    """`option` is the one that chose the port, for the message if it cannot be had."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise TseError(f"Port {port} is in use. Choose another with {option}.") from error
        cause = str(error.strerror).partition(" (")[0]
        raise TseError(f"Cannot listen on {host}:{port}: {cause}. Check --host and {option}.") from error
    # Connections inherit this. Without it, each reply on a kept connection waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Serves until Ctrl-C or SIGTERM."""
    run_until_stopped(answer_requests(app, listener))


def run_until_stopped(server: Coroutine[None, None, None]) -> None:
    """Runs a coroutine. SIGTERM ends it as Ctrl-C does, and neither is an error."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(server)
    finally:
        signal.signal(signal.SIGTERM, previous)


async def answer_requests(app: ASGIApp, listener: socket.socket) -> None:
    """Serves HTTP until a signal comes."""
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has shut down.
        await http_server(app).serve([listener])


def http_server(app: ASGIApp) -> uvicorn.Server:
    """It keeps no access log, which would tie visitors to their queries."""
    config = uvicorn.Config(
        app,
        http=_BoundedProtocol,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,  # They would hide the peer's address, by which the proxy is recognized.
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


class _BoundedProtocol(HttpToolsProtocol):
    """Closes a connection whose client does not finish a request, or does not read the reply.

    uvicorn's own timeout covers only the silence after a reply, and it sets no limit to a request's head.
    """

    _unparsed_bytes = 0  # Received since the last whole head. No route takes a body that is near the limit.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Each request's scope gets this as its state. It costs far less than `Request.is_disconnected`.
        self.app_state = {"is_disconnected": transport.is_closing}
        self._check_later()

    def data_received(self, data: bytes) -> None:
        self._unparsed_bytes += len(data)
        if self._unparsed_bytes > MAX_REQUEST_HEAD_BYTES:
            self.send_400_response("The request is too long.")
        else:
            super().data_received(data)

    def on_headers_complete(self) -> None:
        self._unparsed_bytes = 0
        self.url = self.url[:_MAX_URL_BYTES]
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle_check.cancel()
        super().connection_lost(exc)

    def _check_later(self) -> None:
        self._idle_check = self.loop.call_later(IDLE_SECONDS, self._check, self.cycle, self._awaits_client())

    def _check(self, earlier_request: object, awaited_client: bool) -> None:
        if self.cycle is earlier_request and awaited_client and self._awaits_client():
            self.transport.abort()
        else:
            self._check_later()

    def _awaits_client(self) -> bool:
        return self.cycle is None or self.cycle.response_complete or self.flow.write_paused
