"""Which page and section a link may lead to."""

from collections.abc import Iterator

from tse_common.urls import as_crawled, route_of, without_anchor

_INDEX_FILE = "index.html"
_TEXT_DIRECTIVE = ":~:"  # In a fragment, it ends the id and begins text for a browser to highlight.


def targets(link: str) -> Iterator[tuple[str, str]]:
    """Each URL and fragment that a link may mean, the likeliest first. It undoes `section_url`."""
    for spelling in dict.fromkeys(filter(None, (link, as_crawled(link)))):
        url = without_anchor(spelling)
        if not route_of(url):
            yield url, spelling.partition("#")[2]
            continue
        yield url, ""
        page, marker, fragment = url.partition("?id=")
        if marker:
            yield page, fragment


def targets_on_host(link: str) -> Iterator[tuple[str, str]]:
    """The link's targets, and then the URLs that a host may answer it with, as /x/ for /x/index.html."""
    exact = list(targets(link.partition(_TEXT_DIRECTIVE)[0] if "#" in link else link))
    plain = [(url, fragment) for url, fragment in exact if "?" not in url and not route_of(url)]
    yield from dict.fromkeys(exact + [(each, fragment) for url, fragment in plain for each in served_as(url)])


def served_as(url: str) -> Iterator[str]:
    """The URLs under which a host may serve the same page: /x, /x.html, /x/ and /x/index.html."""
    address = url.partition("#")[0].partition("?")[0]
    stem = address.removesuffix(f"/{_INDEX_FILE}").removesuffix(".html").removesuffix("/")
    yield from dict.fromkeys((url, address, stem, f"{stem}.html", f"{stem}/", f"{stem}/{_INDEX_FILE}"))
