"""The capsule's pages, in gemtext.

Gemtext has no escapes, and a line's first characters give it its meaning. So crawled text and queries are
always put on one line, behind a mark or words of our own.
"""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from urllib.parse import quote

from querier.engine import Origin
from querier.results.answer import Answer, Hit
from tse_common.terminal import counted, printable
from tse_common.urls import DEFAULT_PORTS

PAGE_SIZE = 10


def home(name: str, documents: int) -> Iterator[str]:
    yield f"# Search {_one_line(name)}"
    yield ""
    yield f"=> /search Search {counted(documents, 'page')}"
    yield "=> /stats What is indexed"
    yield ""
    yield "## Ways to ask"
    yield "Plain words or a question are usually enough. You can also write:"
    yield '* "red boat" for a phrase'
    yield "* boat -red for pages without a word"
    yield "* title:boat for a word in the title"
    yield "* site:example.org for one capsule"


def nothing_public() -> Iterator[str]:
    yield "# Nothing here is public"
    yield "Sign in on this search engine's web page to search."


def results(answer: Answer, number: int, route: str) -> Iterator[str]:
    """Page `number` of the results. `route` is the first part of the path that the other pages are under."""
    query = quote(answer.query, safe="")
    last_number = -(-answer.total // PAGE_SIZE)
    amount = counted(answer.total, "result") if answer.total else "No results"
    yield f"# {amount} for {_one_line(answer.corrected or answer.query)}"
    if answer.corrected:
        yield f"=> /exact?{query} Search instead for {_one_line(answer.query)}"
    if answer.excluded:
        yield f"Pages with {_one_line(', '.join(answer.excluded))} are left out."
    if answer.suggestion:
        yield f"=> /search?{quote(answer.suggestion, safe='')} Did you mean {_one_line(answer.suggestion)}?"
    for rank, hit in enumerate(answer.hits, (number - 1) * PAGE_SIZE + 1):
        yield ""
        yield from _hit(rank, hit)
    yield ""
    if answer.hits and last_number > 1:
        yield f"Page {number:,} of {last_number:,}"
    if number < last_number:
        yield f"=> /{route}/{number + 1}?{query} Next page"
    if number > 1 and last_number:
        yield f"=> /{route}/{min(number - 1, last_number)}?{query} Previous page"
    yield "=> /search New search"
    yield "=> / Home"


def statistics(origins: Mapping[str, Origin]) -> Iterator[str]:
    yield "# What is indexed"
    yield ""
    pages = sum(origin.pages for origin in origins.values())
    yield f"{counted(pages, 'page')} on {counted(len(origins), 'host')}."
    yield ""
    for url, origin in origins.items():
        figures = f"{counted(origin.pages, 'page')}, last crawl {_day(origin.checked_at)}"
        yield f"=> /stats/{quote(url, safe='')} {_one_line(url)}: {figures}"
    yield ""
    yield "=> / Home"


def origin_statistics(url: str, origin: Origin) -> Iterator[str]:
    yield f"# {_one_line(url.partition('://')[2] or url)}"
    yield ""
    yield f"* Pages: {origin.pages:,}"
    yield f"* Last crawl: {_day(origin.checked_at)}"
    yield ""
    yield _link(f"{url}/", "Visit it")
    yield "=> /stats All that is indexed"


def _hit(rank: int, hit: Hit) -> Iterator[str]:
    title = " › ".join(filter(None, (hit.display_title or hit.url, hit.heading)))
    yield _link(hit.link, f"{rank}. {title}")
    if hit.snippet:
        yield f"> {_one_line(hit.snippet)}"
    facts = [
        "Pinned" if hit.pinned else "",
        hit.url if hit.display_title else "",
        hit.date,
        hit.artist and f"by {hit.artist}",
        "Found by meaning" if hit.by_meaning else hit.lacks and f"Lacks: {', '.join(hit.lacks)}",
    ]
    if any(facts):
        yield f"* {_one_line(' · '.join(map(str, filter(None, facts))))}"


def _link(url: str, label: str) -> str:
    """A link line, or a line of a list for a URL that no client should be sent to."""
    if url.partition("://")[0] not in DEFAULT_PORTS:
        return f"* {_one_line(label)}"
    target = quote(url, safe="%/:?#[]@!$&'()*+,;=")
    return f"=> {target} {_one_line(label)}"


def _day(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).date().isoformat() if unix_time else "unknown"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
