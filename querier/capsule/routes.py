"""From a Gemini request's URL to its reply."""

import re
from collections.abc import Iterable
from enum import IntEnum
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from querier.capsule import pages
from querier.query.options import Options
from querier.query.parser import QueryError
from querier.web.service import Session
from tse_common.errors import TseError
from tse_common.gemini import MAX_URL_BYTES
from tse_common.terminal import printable
from tse_common.urls import DEFAULT_PORTS
from tse_common.web.address import ServerAddress

MAX_META_CHARACTERS = 250  # Within the protocol's 1,024 bytes in any script.
_SEARCH_PATH = re.compile(r"/(search|exact)(?:/([1-9][0-9]{0,4}))?")
_ROBOTS = "User-agent: *\nDisallow: /search\nDisallow: /exact\n"


class Status(IntEnum):
    INPUT = 10
    SUCCESS = 20
    UNAVAILABLE = 41
    NOT_FOUND = 51
    PROXY_REFUSED = 53
    BAD_REQUEST = 59


class Reply(NamedTuple):
    status: Status
    meta: str
    body: str = ""


async def reply_to(session: Session, url: str, address: ServerAddress) -> Reply:
    if len(url.encode()) > MAX_URL_BYTES:
        return Reply(Status.BAD_REQUEST, f"The request is over {MAX_URL_BYTES:,} bytes. Shorten the query.")
    try:
        parts = urlsplit(url)
        port = parts.port or DEFAULT_PORTS["gemini"]
    except ValueError:
        return Reply(Status.BAD_REQUEST, "That is not a URL.")
    if not parts.scheme or not parts.hostname or "@" in parts.netloc or "#" in url:
        return Reply(Status.BAD_REQUEST, "Send a whole URL, without a user name or a fragment.")
    # With a public name, a router may forward another port.
    is_own_port = port == address.port or bool(address.public)
    if parts.scheme != "gemini" or not is_own_port or not _is_own_host(parts, address):
        return Reply(Status.PROXY_REFUSED, "This server is not a proxy. Its owner can add a --public-name.")
    # A client that has the capsule as its search engine adds the query to the bare address.
    path = parts.path.rstrip("/") or ("/search" if parts.query else "")
    if path == "/robots.txt":
        return Reply(Status.SUCCESS, "text/plain", _ROBOTS)
    overview = await session.overview()
    if overview.needs_sign_in:
        return _gemtext(pages.nothing_public())
    if found := _SEARCH_PATH.fullmatch(path):
        return await _search(session, overview.name, unquote(parts.query), found[1], found[2])
    origins = overview.origins
    if not path:
        return _gemtext(pages.home(overview.name, sum(origin.pages for origin in origins.values())))
    if path == "/stats":
        return _gemtext(pages.statistics(origins))
    origin = unquote(path.removeprefix("/stats/"))
    if origin in origins:
        return _gemtext(pages.origin_statistics(origin, origins[origin]))
    return Reply(Status.NOT_FOUND, "There is no such page.")


def _is_own_host(url: SplitResult, address: ServerAddress) -> bool:
    if ip_address(address.ip).is_unspecified:  # It listens on every interface, so any IP address may be its.
        return address.is_known_as(url.netloc)
    return url.hostname in (address.ip, *address.names)


async def _search(session: Session, name: str, query: str, route: str, page: str | None) -> Reply:
    if not query.strip():
        return _status(Status.INPUT, f"Search {name}")
    number = int(page or 1)
    options = Options(match="best", correct=route != "exact")
    try:
        offset = (number - 1) * pages.PAGE_SIZE
        answer = await session.search(query, pages.PAGE_SIZE, offset, options)
    except QueryError as error:
        return _status(Status.BAD_REQUEST, str(error))
    except TseError as error:
        return _status(Status.UNAVAILABLE, str(error))
    if route == "search" and not page:
        session.count_search(answer, options)
    return _gemtext(pages.results(answer, number, route))


def _status(status: Status, message: str) -> Reply:
    return Reply(status, printable(message)[:MAX_META_CHARACTERS])


def _gemtext(lines: Iterable[str]) -> Reply:
    return Reply(Status.SUCCESS, "text/gemini; charset=utf-8", "".join(f"{line}\n" for line in lines))
