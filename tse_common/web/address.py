"""Where a server listens, and where people reach it when a proxy or a host name stands in front of it."""

import ipaddress
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import ada_url

if TYPE_CHECKING:
    from starlette.requests import Request

_OWN_FOLDERS = ("/", "/api/", "/static/")


@dataclass(frozen=True)
class PublicAddress:
    scheme: str  # Empty if the owner gave only a name.
    name: str
    host: str  # The name, and the port unless it is the scheme's own.
    path: str  # Starts and ends with a slash.

    @classmethod
    def parse(cls, text: str) -> "PublicAddress":
        """Reads a URL or a host name, spelling it as a browser would. Raises ValueError for anything else."""
        has_scheme = "://" in text
        url = ada_url.URL(text.strip() if has_scheme else f"http://{text.strip()}")
        if url.protocol not in ("http:", "https:") or url.username or url.search or url.hash:
            raise ValueError(text)
        scheme = url.protocol.removesuffix(":") if has_scheme else ""
        return cls(scheme, host_name(url.host), url.host, url.pathname.rstrip("/") + "/")

    def url(self, default_scheme: str = "http") -> str:
        return f"{self.scheme or default_scheme}://{self.host}{self.path}"

    def has_origin(self, origin: str) -> bool:
        """Whether an Origin header names this address. A bare name matches any scheme and port."""
        if self.scheme:
            return origin == f"{self.scheme}://{self.host}"
        return origin.partition("://")[2] == self.host or host_name(origin) == self.host


@dataclass(frozen=True)
class ServerAddress:
    ip: str
    port: int
    public: tuple[PublicAddress, ...] = ()
    names: frozenset[str] = frozenset({"localhost"})  # What a Host header may say, besides an IP address.
    is_local: bool = True  # On loopback, and with no public address.

    @classmethod
    def of(cls, listener: socket.socket, host: str, public_names: Iterable[str]) -> "ServerAddress":
        """`public_names` are host names or whole URLs."""
        ip, port = listener.getsockname()[:2]
        public = tuple(map(PublicAddress.parse, public_names))
        is_local = not public and ipaddress.ip_address(ip).is_loopback
        names = {"localhost", host.lower(), *(each.name for each in public)}
        if not is_local:
            names.add(socket.gethostname().lower())
        return cls(ip, port, public, frozenset(names), is_local)

    @property
    def local_url(self) -> str:
        host = "localhost" if ipaddress.ip_address(self.ip).is_unspecified else self.ip
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"

    @property
    def url(self) -> str:
        """The server's root, to print: the public one, if there is one."""
        return self.public[0].url() if self.public else self.local_url

    def described(self, path: str = "") -> str:
        """A link to print, and where the server listens if that is somewhere else."""
        return self.url + path + (f" (listening on {self.local_url})" if self.public else "")

    def base_url(self, request: "Request") -> str:
        """The server's root, as the visitor who sent this request reaches it."""
        scheme = "https" if request.headers.get("x-forwarded-proto") == "https" else "http"
        if not self.public:
            return str(request.base_url.replace(scheme=scheme))
        host = request.headers.get("x-forwarded-host") or request.headers.get("host", "")
        address = next((each for each in self.public if each.name == host_name(host)), self.public[0])
        if not address.scheme and address.host == host_name(host):
            return f"{scheme}://{host}{address.path}"  # Only the request has the port.
        return address.url(scheme)

    def route_path(self, path: str) -> str:
        """A request's path without that of the public URL, which some proxies pass on and others remove."""
        for address in self.public:
            prefix = unquote(address.path)
            if prefix not in _OWN_FOLDERS and path.startswith(prefix):
                return "/" + path.removeprefix(prefix)
        return path

    def is_known_as(self, host: str) -> bool:
        """Whether a Host header names this server. In DNS rebinding, it names the attacker's site."""
        return _is_ip_address(host) or host_name(host) in self.names

    def is_same_origin(self, request: "Request") -> bool:
        """Whether the request comes from this server's own page, or from a script, which has no origin."""
        # Browsers send this header only to https and to localhost.
        if site := request.headers.get("sec-fetch-site"):
            return site == "same-origin"
        origin = request.headers.get("origin")
        if origin is None or origin.partition("://")[2] == request.headers.get("host"):
            return True
        return any(address.has_origin(origin) for address in self.public)


@lru_cache(maxsize=16)
def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host_name(host))
    except ValueError:
        return False
    return True


def host_name(host: str) -> str:
    """The name in a Host or Origin header, or nothing if it is malformed."""
    try:
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""
