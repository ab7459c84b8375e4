"""The checks that every request passes, and the headers that every reply carries."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tse_common.web.access import AccessControl

MAX_QUERY_STRING_BYTES = 2**15
SIGN_IN_SECONDS = 30 * 86400
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none';"
    " media-src http: https:"  # A track plays from its own site, once someone presses play.
)
# A route may set its own.
_DEFAULT_HEADERS = {
    b"cache-control": b"private, no-cache",  # A reply may depend on the reader, so no proxy may keep it.
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
}


@dataclass
class Guard:
    app: ASGIApp
    access: AccessControl
    refuse: Callable[[Request, HTTPException], Response]
    is_cors_allowed: Callable[[Request], bool]  # Whether the page of another origin may send this request.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "reader" in scope:  # This application is mounted in another, whose guard has run.
            await self.app(scope, receive, send)
            return
        # FastAPI would refuse HEAD, so it runs as GET. The server leaves out the body.
        scope = {
            **scope,
            "method": "GET" if scope["method"] == "HEAD" else scope["method"],
            "is_head": scope["method"] == "HEAD",
            "path": self.access.address.route_path(scope["path"]),
        }
        request = Request(scope)
        extra_headers: dict[bytes, bytes] = {}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                defaults = (each for each in _DEFAULT_HEADERS.items() if each[0] not in own)
                message["headers"] = [*message["headers"], *defaults, *extra_headers.items()]
            await send(message)

        responder = self.app
        try:
            self._check(request)
            scope["reader"] = self.access.authenticate(request)
            if scope["reader"].is_owner and self.access.is_sign_in_link(request):
                extra_headers[b"set-cookie"] = self._cookie(request)
                if scope["method"] == "GET" and wants_page(request):
                    responder = _redirect_without_token(request)
        except HTTPException as error:
            responder = self.refuse(request, error)
        await responder(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        if len(request.scope["query_string"]) > MAX_QUERY_STRING_BYTES:
            raise HTTPException(
                414, f"The query is too long: over {MAX_QUERY_STRING_BYTES:,} bytes. Shorten it."
            )
        if request.method in ("GET", "OPTIONS") or self.access.address.is_same_origin(request):
            return
        if not self.is_cors_allowed(request):
            raise HTTPException(403, "This request came from another site. Use this server's own page.")

    def _cookie(self, request: Request) -> bytes:
        """Without a path, it holds for the link's folder: the server's root, under any proxy's path."""
        reply = Response()
        is_secure = self.access.address.base_url(request).startswith("https:")
        name, token = self.access.cookie_name, self.access.token
        reply.set_cookie(name, token, SIGN_IN_SECONDS, path=None, secure=is_secure, httponly=True)
        return reply.headers["set-cookie"].encode("latin-1")


def _redirect_without_token(request: Request) -> Response:
    """Takes the token out of the address bar, from where it would be shared with a search."""
    query = urlencode([each for each in request.query_params.multi_items() if each[0] != "token"])
    name = quote(request.scope["path"].rpartition("/")[2])
    return RedirectResponse(f"./{name}?{query}".removesuffix("?"))


def wants_page(request: Request) -> bool:
    """Whether to answer with a page for a browser, and not with JSON."""
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/")


def is_head(request: Request) -> bool:
    return bool(request.scope["is_head"])
