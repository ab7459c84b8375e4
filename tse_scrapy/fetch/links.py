"""The links that a crawler follows, for each kind of page."""

from collections.abc import Sequence

from tse_common.directives import forbids
from tse_common.kinds import Kind, gemtext, kind_of
from tse_common.pages import Page
from tse_common.urls import resolve, without_tracking
from tse_scrapy.fetch import html_links
from tse_scrapy.fetch.html_links import Scan


def outlinks(
    page: Page, kind: Kind, with_media: bool = False, routes: bool = False, in_headers: Sequence[str] = ()
) -> list[str]:
    """A page's links in order, or none if it says nofollow. May raise DamagedPageError.

    `with_media` adds its players and feeds, and `routes` keeps fragments such as "#/guide".
    `in_headers` are the links that its response's headers gave.
    """
    scan = _scan(page, kind, with_media, routes)
    if not page.facts.ignore_robots and forbids("nofollow", [*page.facts.robots.splitlines(), *scan.robots]):
        return []
    refresh = html_links.refresh_href(page.facts.refresh)
    target = resolve(page.url, refresh, routes) if refresh else None
    return [*([without_tracking(target)] if target else ()), *in_headers, *scan.links]


def has_directive(page: Page, directive: str) -> bool:
    """Whether a page's headers or meta tags have "noindex" or "nofollow" for us. Never with robots=0."""
    if page.facts.ignore_robots:
        return False
    meta_tags = html_links.scan(page).robots if kind_name(page) == "html" else ()
    return forbids(directive, [*page.facts.robots.splitlines(), *meta_tags])


def kind_name(page: Page) -> str:
    """Empty for a kind that TSE does not know."""
    kind = kind_of(page.url, page.facts.content_type, page.body, page.facts.file_name)
    return kind.name if kind else ""


def _scan(page: Page, kind: Kind, with_media: bool, routes: bool) -> Scan:
    # The parsers of Markdown and of feeds are slow to import, and most crawls need neither.
    match kind.name:
        case "html":
            return html_links.scan(page, with_media, routes)
        case "gemtext":
            return Scan([without_tracking(block.url) for block in gemtext.blocks_of(page) if block.url])
        case "markdown":
            from tse_common.kinds.markdown import MAX_MARKDOWN_BYTES, render

            if len(page.body) <= MAX_MARKDOWN_BYTES:
                return html_links.scan(render(page)[0], routes=routes)
        case "feed":
            from tse_common.kinds.feed import enclosures

            return Scan([without_tracking(track.url) for track in enclosures(page)])
    return Scan([])
