"""The outermost layer of a server: the checks on every request, CORS, and the headers of every response."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tse_common.errors import TseError
from tse_common.web.access import AccessControl

Endpoint = Callable[[Request], Awaitable[Response]]

EXPECTED_ERRORS = (HTTPException, RequestValidationError, TseError)  # Answered with their message.
MAX_QUERY_STRING_BYTES = 2**15
SIGN_IN_SECONDS = 30 * 86400
_TOO_LONG = f"The query is too long: over {MAX_QUERY_STRING_BYTES:,} bytes. Shorten it."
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
    """Authenticates a request, then passes it to a direct route or else to the FastAPI application."""

    app: FastAPI
    direct_routes: Mapping[str, Endpoint]  # By path, for GET.
    access: AccessControl
    error_response: Callable[[Request, Exception], Response]
    is_cors_allowed: Callable[[Request], bool]  # Whether the page of another origin may send this request.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "reader" in scope:  # This application is mounted in another, whose guard has run.
            await self.app(scope, receive, send)
            return
        # FastAPI would refuse HEAD, so it runs as GET. The server leaves out the body.
        is_head = scope["method"] == "HEAD"
        method, path = "GET" if is_head else scope["method"], self.access.address.route_path(scope["path"])
        scope = {**scope, "method": method, "is_head": is_head, "path": path}
        request = Request(scope)
        origin = request.headers.get("origin")
        is_cors = origin is not None and self.is_cors_allowed(request)
        cookies: list[tuple[bytes, bytes]] = []

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                defaults = [each for each in _DEFAULT_HEADERS.items() if each[0] not in own]
                message["headers"] = [*message["headers"], *defaults, *cookies]
            await send(message)

        responder: ASGIApp = self.app
        try:
            if len(scope["query_string"]) > MAX_QUERY_STRING_BYTES:
                raise HTTPException(414, _TOO_LONG)
            if not (method in ("GET", "OPTIONS") or is_cors or self.access.address.is_same_origin(request)):
                raise HTTPException(403, "This request came from another site. Use this server's own page.")
            scope["reader"] = self.access.authenticate(request)
            if scope["reader"].is_owner and self.access.is_sign_in_link(request):
                cookies.append(self._cookie(request))
            if method == "GET" and cookies and wants_page(request):
                responder = _redirect_without_token(request)
            elif method == "GET" and path in self.direct_routes:
                responder = await self.direct_routes[path](request)
        except EXPECTED_ERRORS as error:
            responder = self.error_response(request, error)
        if origin and is_cors:
            is_named = origin in self.access.named_origins
            responder = CORSMiddleware(responder, [origin], ("GET", "POST"), allow_credentials=is_named)
        await responder(scope, receive, send_with_headers)

    def _cookie(self, request: Request) -> tuple[bytes, bytes]:
        """The Set-Cookie header. With no path it applies to the link's folder, whatever a proxy calls it."""
        reply = Response()
        is_secure = self.access.address.base_url(request).startswith("https:")
        name, token = self.access.cookie_name, self.access.token
        reply.set_cookie(name, token, SIGN_IN_SECONDS, path=None, secure=is_secure, httponly=True)
        return reply.raw_headers[-1]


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
