"""Serving the capsule with jetforce, on the event loop that serves HTTP."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from typing import Any

from twisted.internet import asyncioreactor
from twisted.internet.defer import Deferred
from twisted.protocols.tls import TLSMemoryBIOFactory

from querier.capsule.certificate import certificate_file
from querier.capsule.routes import reply_to
from querier.web.service import Service, Session
from tse_common.errors import needs_extra
from tse_common.urls import DEFAULT_PORTS
from tse_common.web.address import ServerAddress


def start_capsule(service: Service, listener: socket.socket) -> str:
    """Answers on the socket for as long as the running event loop lasts, and gives the capsule's URL."""
    # First, because importing jetforce would install a reactor with an event loop of its own.
    asyncioreactor.install(asyncio.get_running_loop())  # type: ignore[no-untyped-call]
    with needs_extra("gemini", "Searching from Gemini"):
        from jetforce.protocol import GeminiProtocol
        from jetforce.server import GeminiServer
        from jetforce.tls import GeminiCertificateOptions

    class QuietProtocol(GeminiProtocol):
        """Keeps no log, which would tie visitors to their queries."""

        def parse_header(self) -> None:
            self.url = self.request.decode(errors="replace")  # Checked by `reply_to`, without a traceback.

        def build_environ(self) -> dict[str, Any]:
            return {"GEMINI_URL": self.url}

        def log_request(self) -> None:
            pass

    def application(environ: dict[str, Any], send_status: Callable[[int, str], None]) -> Iterator[Any]:
        """Yields the body once the status has been sent. jetforce cancels it if the client leaves."""
        body: Deferred[str] = Deferred()

        async def answer() -> str:
            session = Session(service, is_abandoned=lambda: body.called)
            reply = await reply_to(session, environ["GEMINI_URL"], address)
            send_status(reply.status, reply.meta)
            return reply.body

        Deferred.fromFuture(asyncio.ensure_future(answer())).chainDeferred(body)
        yield body

    address = ServerAddress.of(listener, service.settings.host, service.settings.public_names)
    host_name = address.public[0].name if address.public else "localhost"
    certificate = str(certificate_file(service.local_path, host_name))
    port = address.port
    server = GeminiServer(application, port=port, hostname=host_name, certfile=certificate)
    server.protocol_class = QuietProtocol
    listener.setblocking(False)
    tls = GeminiCertificateOptions(certfile=certificate)
    over_tls = TLSMemoryBIOFactory(tls, False, server)  # type: ignore[arg-type]
    server.reactor.adoptStreamPort(listener.fileno(), listener.family, over_tls)
    host = f"[{host_name}]" if ":" in host_name else host_name
    return f"gemini://{host}{'' if port == DEFAULT_PORTS['gemini'] else f':{port}'}/"
