"""Authentication. The token makes a request the owner's, and a trusted proxy's headers name a visitor."""

import ipaddress
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tse_common.readers import ANONYMOUS, OWNER, Reader
from tse_common.web.address import ServerAddress, host_name

Network = ipaddress.IPv4Network | ipaddress.IPv6Network
_FRAMES = ("iframe", "frame", "object", "embed")  # Values of Sec-Fetch-Dest.


@dataclass(frozen=True)
class Proxy:
    """The proxy that signs visitors in, and the headers in which it names them."""

    user_header: str = ""
    groups_header: str = ""
    networks: Sequence[Network] = ()  # Where it connects from. By default, from loopback.

    def reader(self, request: Request) -> Reader:
        if not (self.user_header or self.groups_header) or not request.client:
            return ANONYMOUS
        peer = ipaddress.ip_address(request.client.host)
        if not (any(peer in each for each in self.networks) if self.networks else peer.is_loopback):
            return ANONYMOUS
        user = _single_header(request, self.user_header)
        groups = frozenset(map(str.strip, _single_header(request, self.groups_header).split(","))) - {""}
        if not (user if self.user_header else groups):
            return ANONYMOUS
        return Reader(user, groups, is_signed_in=True)


@dataclass(frozen=True)
class AccessControl:
    address: ServerAddress
    token: str
    proxy: Proxy = Proxy()
    named_origins: Collection[str] = ()  # Other origins whose pages may send a visitor's credentials.

    @property
    def cookie_name(self) -> str:
        return f"tse_token_{self.address.port}"  # Browsers share cookies between the ports of a host.

    @property
    def sign_in_query(self) -> str:
        """What to add to a link so that it signs the owner in."""
        return f"?token={quote(self.token, safe='')}"

    def is_sign_in_link(self, request: Request) -> bool:
        has_token = b"token=" in request.scope["query_string"]  # Spares parsing the query of every request.
        return has_token and self._is_token(request.query_params.get("token", ""))

    def authenticate(self, request: Request) -> Reader:
        """The request's reader. Credentials are ignored when the page of an unnamed origin sends them."""
        if self._is_from_unnamed_site(request):
            reader = ANONYMOUS
        elif self._has_token(request):
            reader = OWNER
        else:
            reader = self.proxy.reader(request)
        host = request.headers.get("host", "")
        if (self.address.is_local or reader != ANONYMOUS) and not self.address.is_known_as(host):
            raise HTTPException(
                403, f"This server is not known as {host_name(host)}. If it is, give it --public-name."
            )
        return reader

    def _is_from_unnamed_site(self, request: Request) -> bool:
        """Whether it is cross-origin. Navigation is not; an image or a frame is, as a page sees it fail."""
        headers = request.headers
        if (origin := headers.get("origin")) is not None:
            return origin not in self.named_origins and not self.address.is_same_origin(request)
        is_embedded = headers.get("sec-fetch-mode") == "no-cors" or headers.get("sec-fetch-dest") in _FRAMES
        return is_embedded and headers.get("sec-fetch-site") in ("same-site", "cross-site")

    def _has_token(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        bearer = credentials.strip() if scheme.lower() == "bearer" else ""
        cookie = request.cookies.get(self.cookie_name, "")
        return self._is_token(bearer) or self._is_token(cookie) or self.is_sign_in_link(request)

    def _is_token(self, offered: str) -> bool:
        return bool(offered) and secrets.compare_digest(offered.encode(), self.token.encode())


async def require_owner(request: Request) -> None:
    if not request.scope["reader"].is_owner:
        # On 401, a browser would take the password that it has sent for a proxy to be wrong.
        has_password = request.headers.get("authorization", "").lower().startswith("basic ")
        raise HTTPException(
            403 if has_password else 401,
            "This is for the owner only. Open the link that the server printed when it started.",
            {"WWW-Authenticate": "Bearer"},
        )


def _single_header(request: Request, name: str) -> str:
    """A header's value as UTF-8. Two values mean that the proxy added its own to a visitor's."""
    values = request.headers.getlist(name)
    if len(values) > 1:
        raise HTTPException(400, f"The request has {name} twice. The proxy must replace that header.")
    return "".join(values).encode("latin-1").decode(errors="replace").strip()
