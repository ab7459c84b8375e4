"""Who may do what. The owner is whoever is on this machine, or off loopback whoever has the token."""

import ipaddress
import os
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tse_common.web.options import TOKEN_VARIABLE


@dataclass(frozen=True)
class Access:
    address: str
    port: int
    names: frozenset[str]  # What a Host header may say, besides an IP address.
    token: str  # Empty while only this machine can connect.

    @classmethod
    def of(cls, listener: socket.socket, host: str, public_names: Iterable[str]) -> "Access":
        address, port = listener.getsockname()[:2]
        names = {_host_name(name) for name in public_names}
        is_public = bool(names) or not ipaddress.ip_address(address).is_loopback
        token = os.environ.get(TOKEN_VARIABLE) or (secrets.token_urlsafe(24) if is_public else "")
        own_names = {"localhost", host.lower(), *([socket.gethostname().lower()] if is_public else [])}
        return cls(address, port, frozenset(names | own_names), token)

    @property
    def cookie_name(self) -> str:
        return f"tse_token_{self.port}"  # Browsers share cookies between the ports of a host.

    def url(self, path: str = "", for_owner: bool = False) -> str:
        host = "localhost" if ipaddress.ip_address(self.address).is_unspecified else self.address
        token = f"?token={quote(self.token, safe='')}" if for_owner and self.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{path}{token}"

    def is_token(self, offered: str) -> bool:
        return bool(self.token) and secrets.compare_digest(offered.encode(), self.token.encode())

    def is_owner(self, request: Request) -> bool:
        if not self.token:
            # A proxy on this machine would make every visitor look like the owner.
            return not any(name in request.headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        cookie = request.cookies.get(self.cookie_name, "")
        return any(map(self.is_token, (bearer, cookie, request.query_params.get("token", ""))))

    async def require_owner(self, request: Request) -> None:
        self.require_known_host(request)
        if not self.is_owner(request):
            way_in = "Open the address with the token that the server printed when it started."
            if not self.token:
                way_in = "Behind a proxy, start the server with --public-name and use its token."
            raise HTTPException(401, f"This is for the owner only. {way_in}", {"WWW-Authenticate": "Bearer"})

    def require_known_host(self, request: Request) -> None:
        """Refuses another site's name that was pointed at this machine to get round the same-origin rule."""
        name = _host_name(request.headers.get("host", ""))
        if name not in self.names and not _is_address(name):
            raise HTTPException(403, f"This server is not known as {name}. If it is, give it --public-name.")


def require_same_origin(request: Request) -> None:
    """Refuses what a browser sends for a page of another site. Scripts send neither header."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    own_origin = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if site != "same-origin" and (site or not own_origin):
        raise HTTPException(403, "This request came from another site. Use this server's own page.")


def _host_name(host: str) -> str:
    try:
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
