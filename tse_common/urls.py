"""URLs: resolving a link as a browser does, and telling when two URLs name the same page."""

import os
import re
import string
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

import ada_url

DEFAULT_PORTS = {"http": 80, "https": 443, "gemini": 1965}

_PARTS = re.compile(r"([^:/?]+)://(?:[^/?]*@)?(\[[^\]/?]*\]|[^:/?]*)(?::([0-9]{1,5}))?([^#]*)")
# A fragment that names a page of a single-page app: "#/guide", "#!/guide" or "#!guide".
_ROUTE = re.compile(r"#(?:/|![^#])[^#]*")
# A link that resolves alike on every page of a folder, and is short enough to cache.
_FROM_FOLDER = re.compile(r"(?![^/]*:(?!//))[\w./][^\t\r\n]{0,200}")
# A relative path whose folders and file name need no escape.
_PLAIN_PATH = re.compile(r"((?:[\w.-]{1,100}+/){0,10})(\w[\w.-]{0,100})", re.ASCII)
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# An escape, or a character that has no meaning in a URL and that some authors escape and others do not.
_SPELLED_TWO_WAYS = re.compile(r"%[0-9a-fA-F]{2}|[|\[\]^`{}'()!*]")

# Parameters that name a visitor or a campaign, and never a page.
_TRACKING_PARAMETER = re.compile(
    r"""
    (?: utm_\w+ | [gd]clid | gclsrc | gad_(?:source|campaignid) | [gw]braid | srsltid | _ga | _gl
      | fbclid | igshid | msclkid | twclid | ttclid | yclid | li_fat_id | mc_[ce]id | mkt_tok
      | _hs(?:enc|mi) | __hs(?:tc|sc|fp) | hsctatracking | (?:pk|mtm)_(?:campaign|kwd|keyword|source|medium)
      | phpsessid | jsessionid | aspsessionid[a-z]* | asp\.net_sessionid | cftoken | cfid(?==[0-9]+&cftoken=)
      | oscsid | zenid | cgisessid
    ) (?:=[^&;]*)?
    # Sites also use these names for stories and talks, so the value must look like a random token.
    | (?:sid|sessid|session_?id) = (?:[0-9a-f]{32}|(?=[a-z]*[0-9])[0-9a-v]{26})
    """,
    re.VERBOSE | re.IGNORECASE,
)
_QUERY_FIELD = re.compile(r"(?:^|[&;])([^&;]*)")
# The session id of a Java servlet, and that of ASP.NET without cookies.
_SESSION_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[AFX]\([\w-]+\))*S\([a-z0-9]{24}\)(?:[AFX]\([\w-]+\))*\)(?=/)",
    re.IGNORECASE,
)


def resolve(base: str, reference: str, routes: bool = False) -> str | None:
    """The absolute URL of a link, without its fragment or credentials, or None if it is not a URL.

    With `routes`, a fragment that is a route of a single-page app stays.
    """
    try:
        joined = ada_url.join_url(base, reference)
    except ValueError:
        return None
    url = _normalized(joined.partition("#")[0])
    return url + route_of(joined) if routes and url and url.startswith("http") else url


def as_crawled(link: str) -> str:
    """A typed link as a crawl would spell it, with its fragment. Empty if it is not a whole URL."""
    address, mark, fragment = link.strip().partition("#")
    url = resolve(address, "") if "://" in address else None
    return url + mark + fragment if url else ""


def _normalized(url: str) -> str | None:
    """Drops credentials, and gives a Gemini URL the host, port and path that a web URL would get."""
    if (url.startswith("http") and "@" not in url) or url.partition(":")[0] not in DEFAULT_PORTS:
        return url
    scheme, name, port, path = split(url)
    if not name.startswith("["):
        name = ada_url.idna_to_ascii(unquote(name).encode()).decode()
    authority = name if port == DEFAULT_PORTS[scheme] else f"{name}:{port}"
    url = f"{scheme}://{authority}/{path.removeprefix('/')}"
    return url if name and ada_url.check_url(f"http://{authority}") and split(url)[1] == name else None


def resolve_all(base: str, references: Iterable[str], routes: bool = False) -> dict[str, str | None]:
    """Where each of a page's links leads: `resolve`, then `without_tracking`.

    It is quickest if the references come without their anchors.
    """
    folder = resolve(base, ".") or base
    return {
        reference: _link_in_folder(folder, reference, routes) or _link(base, reference, routes)
        for reference in set(references)
    }


@lru_cache(2**14)
def _link_in_folder(folder: str, reference: str, routes: bool) -> str | None:
    """Cached, since the pages of a folder share most of their links, and nearly all of their folders."""
    if plain := _PLAIN_PATH.fullmatch(reference):
        target = _link_in_folder(folder, plain[1] or "./", routes)
        return target and target + plain[2]
    return _link(folder, reference, routes) if _FROM_FOLDER.fullmatch(reference) else None


def _link(base: str, reference: str, routes: bool) -> str | None:
    url = resolve(base, reference, routes)
    return url and without_tracking(url)


def without_tracking(url: str) -> str:
    """A resolved URL without its well-known session ids and tracking parameters."""
    # A Gemini query is what a person typed, and has no parameters.
    if not url.startswith("http") or not ("?" in url or ";" in url or "/(" in url):
        return url
    address, hash_sign, route = url.partition("#")
    path, question_mark, query = address.partition("?")
    kept = "".join(field[0] for field in _QUERY_FIELD.finditer(query) if not _is_tracking(field))
    if kept != query:
        query = kept.lstrip("&;")
        question_mark = "?" if query else ""
    return _SESSION_IN_PATH.sub("", path) + question_mark + query + hash_sign + route


def _is_tracking(field: re.Match[str]) -> bool:
    parameter = _TRACKING_PARAMETER.match(field.string, field.start(1))
    return parameter is not None and parameter.end() == field.end()


def route_of(url: str) -> str:
    """The route in the fragment of a URL or a link, such as "#/guide", or "" if there is none."""
    route = _ROUTE.match(url, url.index("#")) if "#" in url else None
    return route[0] if route else ""


def without_anchor(reference: str) -> str:
    """A URL or a link without the part that names a place on the page. A route stays."""
    return reference.partition("#")[0] + route_of(reference)


def section_url(url: str, anchor: str) -> str:
    """The URL that opens a page at an anchor, which is already percent-encoded."""
    route = route_of(url)
    if not anchor or "?" in route:
        return url
    # A route takes up the fragment. This is docsify's way to name a place, and other routers ignore it.
    return f"{url}?id={anchor}" if route else f"{url}#{anchor}"


def split(url: str) -> tuple[str, str, int, str]:
    """The scheme, host name, port, and path with query of a resolved URL. Absent parts are empty or 0."""
    if not (parts := _PARTS.match(url)):
        return url.partition(":")[0], "", 0, ""
    scheme, name, port, path = parts.groups()
    return scheme, name, int(port or DEFAULT_PORTS.get(scheme, 0)), path


def escape_path(path: str) -> str:
    """A file's path as part of a URL, with the characters that browsers leave in a link left as they are."""
    escaped = quote(os.fsencode(path), safe="/!$&'()*+,;=:@")
    # A name that looks like a session id must not lose it.
    return quote(os.fsencode(path)) if _SESSION_IN_PATH.search(f"/{escaped}") else escaped


def folders_above(url: str) -> Iterator[str]:
    """The URL of each folder that holds this one, the innermost first."""
    while url.count("/") > 2:
        url = url.rpartition("/")[0]
        yield f"{url}/"


def host_of(url: str) -> str:
    """The name and port of a resolved URL's server, as in "example.org:443"."""
    _, name, port, _ = split(url)
    return f"{name}:{port}"


def identity(url: str) -> str:
    """A key that all spellings of one resolved URL share. It is for comparing, never for fetching."""
    url = without_tracking(url)
    start = url.find("/", url.find("//") + 2)
    key = url[:start] + _SPELLED_TWO_WAYS.sub(_one_spelling, url[start:])
    return key[:-1] if key.find("?") == len(key) - 1 else key


def _one_spelling(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16)) if len(match[0]) == 3 else match[0]
    return character if character in _UNRESERVED else f"%{ord(character):02X}"
