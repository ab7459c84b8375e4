"""The checks that every request passes, and the headers that every reply carries."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tse_common.web.access import Access, require_same_origin

MAX_QUERY_STRING_BYTES = 2**15
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none';"
    " media-src http: https:"  # A track plays from its own site, once someone presses play.
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@dataclass
class Guard:
    app: ASGIApp
    access: Access
    refuse: Callable[[Request, HTTPException], Response]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":  # FastAPI would refuse it. The server leaves out the body.
            scope = {**scope, "method": "GET"}
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._add_headers(request, MutableHeaders(scope=message))
            await send(message)

        try:
            self._check(request)
        except HTTPException as error:
            await self.refuse(request, error)(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        if len(request.scope["query_string"]) > MAX_QUERY_STRING_BYTES:
            request.scope["query_string"] = b""
            raise HTTPException(
                414, f"The query is too long: over {MAX_QUERY_STRING_BYTES:,} bytes. Shorten it."
            )
        if not self.access.token:  # A private server keeps even its search results from other sites.
            self.access.require_known_host(request)
        if request.method not in ("GET", "OPTIONS"):
            require_same_origin(request)

    def _add_headers(self, request: Request, headers: MutableHeaders) -> None:
        headers.update(_HEADERS)
        if self.access.token and self.access.is_token(request.query_params.get("token", "")):
            cookie = Response()
            cookie.set_cookie(
                self.access.cookie_name,
                self.access.token,
                httponly=True,
                secure=request.url.scheme == "https",
            )
            headers.append("Set-Cookie", cookie.headers["set-cookie"])
