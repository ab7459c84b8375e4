"""Taking a port and serving on it."""

import errno
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from tse_common.errors import TseError

# Well above the guard's limit, so that an overlong query is refused with its cause.
_MAX_REQUEST_HEAD_BYTES = 2**21


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise TseError(f"Port {port} is in use. Choose another with --port.") from error
        cause = str(error.strerror).partition(" (")[0]
        raise TseError(f"Cannot listen on {host}:{port}: {cause}. Check --host and --port.") from error
    # Connections inherit this. Without it, each reply on a kept connection waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Serves until interrupted. There is no access log: it would tie visitors to their queries."""
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
        h11_max_incomplete_event_size=_MAX_REQUEST_HEAD_BYTES,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
