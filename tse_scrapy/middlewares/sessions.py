"""The cookies that sites set, and the credentials that the user gave."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from tldextract import TLDExtract

from tse_scrapy.logins import Logins
from tse_scrapy.spiders.tse import spider_of

# Scrapy's own would download the list of public suffixes, and we contact only the hosts that we crawl.
cookies._split_domain = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


class SessionMiddleware:
    """Each request is made anew, a redirect's too, so credentials only ever go to their own origin."""

    def __init__(self, logins: Logins, jar: cookies.CookiesMiddleware | None) -> None:
        self._logins, self._jar = logins, jar

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        jar = cookies.CookiesMiddleware() if crawler.settings.getbool("COOKIES_ENABLED") else None
        return cls(spider_of(crawler).logins, jar)

    def process_request(self, request: Request) -> None:
        if self._jar and self._jar.jars:
            self._jar.process_request(request)
        for name, value in self._logins.headers_for(request.url):
            if name.lower() == "cookie" and (earlier := request.headers.get(name)):
                request.headers[name] = value.encode() + b"; " + earlier
            else:
                request.headers[name] = value

    def process_response(self, request: Request, response: Response) -> Response:
        if self._jar and "Set-Cookie" in response.headers:
            self._jar.process_response(request, response)
        return response
