"""Sends the credentials that the user gave, and the cookies that sites set."""

from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tse_scrapy.component import Component
from tse_scrapy.config.logins import Logins
from tse_scrapy.config.scrapy_settings import HARMLESS_HEADERS
from tse_scrapy.scrapy_internals import offline_cookie_jar

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

# The headers that the crawler adds by itself, which are no credentials. Cookies are checked apart.
_OWN_HEADERS = {"if-none-match", "if-modified-since", "range", "referer", "proxy-authorization", "cookie"}


class SessionMiddleware(Component):
    """Adds logins and cookies to each request, a redirect's too, so they only ever go to their own origin.

    A request with `anonymous` in its meta gets neither. One that carried a credential, from whatever
    source, gets `has_credential` there.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._logins = Logins(crawler.settings["LOGIN_FILE"])
        self._keep_cookies = crawler.settings.getbool("COOKIES_ENABLED")
        self._jar: CookiesMiddleware | None = None  # Made on first use: it is slow, and many sites need none.
        self._session_cookies: set[bytes] = set()  # Those that a site gave in return for a credential.

    def process_request(self, request: Request) -> None:
        if request.meta.get("anonymous"):
            return
        logins = self._logins.headers_for(request.url)
        has_given_cookie = "Cookie" in request.headers and not _is_from_browser(request)
        cookies: list[bytes] = []
        for name, value in logins:
            if name.lower() == "cookie":
                cookies = _updated(cookies, value.encode())
            else:
                request.headers[name] = value
        cookies = _updated(cookies, request.headers.get("Cookie"))  # Set by a rendered page's scripts.
        if self._jar:
            self._jar.process_request(request)
            cookies = _updated(cookies, request.headers.get("Cookie"))
        if cookies:
            request.headers["Cookie"] = b"; ".join(cookies)
        if logins or has_given_cookie or request.cookies or not self._session_cookies.isdisjoint(cookies):
            request.meta["has_credential"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        names = {name.decode("latin-1").lower() for name in request.headers}
        if names - HARMLESS_HEADERS - _OWN_HEADERS and not _is_from_browser(request):
            request.meta["has_credential"] = True  # A setting added it, or a middleware of the user's own.
        if self._keep_cookies and "Set-Cookie" in response.headers and not request.meta.get("anonymous"):
            self._jar = self._jar or offline_cookie_jar()
            self._jar.process_response(request, response)
            if request.meta.get("has_credential"):
                lines = response.headers.getlist("Set-Cookie")
                self._session_cookies.update(line.partition(b";")[0].strip() for line in lines)
        return response


def _is_from_browser(request: Request) -> bool:
    """Whether a page's scripts made the request. What they add to it, any visitor's browser would."""
    return "job" in request.meta and request.meta["job"].purpose == "resource"


def _updated(cookies: list[bytes], header: bytes | None) -> list[bytes]:
    """Adds the cookies of a Cookie header. Each replaces an earlier cookie of its name."""
    newer = [pair.strip() for pair in (header or b"").split(b";") if pair.strip()]
    names = {pair.partition(b"=")[0] for pair in newer}
    return [pair for pair in cookies if pair.partition(b"=")[0] not in names] + newer
