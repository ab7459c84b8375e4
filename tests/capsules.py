"""Gemini servers on loopback: one that follows a script, and jetforce."""

import ssl
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.servers import accepts, eventually, unused_port


def gemtext(*lines):
    return "20 text/gemini\r\n" + "".join(f"{line}\n" for line in lines)


class Unclosed(str):
    """A reply after which the connection drops without close_notify."""


def write_certificate(path, days_left=30):
    """Writes a self-signed certificate and its key to one file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    expiry = datetime.now(UTC) + timedelta(days=days_left)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, expiry - timedelta(days=90), expiry)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


class Capsule(ThreadingTCPServer):
    """Answers each path with text, bytes, a function that yields chunks, or a list of replies in turn."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, routes):
        super().__init__(("127.0.0.1", 0), None)
        self.routes = routes
        self.requests = []  # Whole lines.
        self.server_names = []
        self.host = f"localhost:{self.server_address[1]}"
        self.url = f"gemini://{self.host}"
        self.change_certificate()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def paths(self):
        return [urlsplit(line).path for line in self.requests]

    def change_certificate(self, days_left=30):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = lambda _socket, name, _context: self.server_names.append(name)
        with tempfile.TemporaryDirectory() as folder:
            context.load_cert_chain(write_certificate(Path(folder, "capsule.pem"), days_left))
        self._context = context

    def finish_request(self, request, client_address):
        with suppress(OSError), self._context.wrap_socket(request, server_side=True) as connection:
            if line := connection.recv(2048).decode():
                self.requests.append(line)
                self._answer(connection, self.routes.get(urlsplit(line).path, "51 No such page\r\n"))

    def _answer(self, connection, reply):
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        for chunk in reply() if callable(reply) else [reply]:
            connection.sendall(chunk.encode() if isinstance(chunk, str) else chunk)
        if not isinstance(reply, Unclosed):
            connection.unwrap()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


@contextmanager
def jetforce(root):
    """Serves a folder, and gives its URL."""
    port = unused_port()
    pem = write_certificate(root.with_suffix(".pem"))
    options = {"host": "127.0.0.1", "port": port, "dir": root, "tls-certfile": pem, "tls-keyfile": pem}
    command = [sys.executable, "-m", "jetforce", *(f"--{name}={value}" for name, value in options.items())]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: accepts(port))
            yield f"gemini://localhost:{port}"
        finally:
            server.kill()
