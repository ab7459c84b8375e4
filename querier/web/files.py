"""`/file`: an imported file that has no address on the web, for those who may read it.

No file runs as a page of this origin. Text is shown inside a page of ours, PDF and audio go to the browser's
viewers, and anything else is a download.
"""

import asyncio
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from markdown_it import MarkdownIt
from markupsafe import Markup

from querier.engine import Engine, SourceFile
from querier.results.answer import PageText
from querier.web import downloads
from querier.web.parameters import reader_languages
from querier.web.service import Service, Session
from querier.web.workers.tasks import Target, target_of
from tse_common.kinds import kind_of
from tse_common.kinds.decoding import plain_text_of
from tse_common.kinds.markdown import MAX_MARKDOWN_BYTES
from tse_common.pages import DamagedPageError, read_page
from tse_common.web.site import Site

MAX_SHOWN_CHARACTERS = 2**22  # A longer text is a download.
_STRUCTURED = ("html", "markdown", "gemtext")
_PLAIN = ("text", "csv")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """The stock rule refuses links to files."""
        return url.startswith(("#", "file:", "http:", "https:", "gemini:", "mailto:"))


_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Shown(NamedTuple):
    title: str
    language: str
    html: Markup


def routes(service: Service, site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/file")
    async def file(request: Request, url: str, download: bool = False) -> Response:
        session = service.session(request)
        target = await require_target(session, url)
        if not target.file:
            hosts = downloads.crawled_hosts(service.owner_overview.origins)
            track = (
                download and target.is_public and await asyncio.to_thread(downloads.relay, target.url, hosts)
            )
            return track or RedirectResponse(target.link(url), 302)
        shown = None if download else await session.run(_as_page, target.url, target.file)
        if shown is None:
            return await asyncio.to_thread(downloads.imported_file, target.file, download)
        page = site.render(
            "file.html",
            name=(await session.overview()).name,
            shown=shown,
            path=downloads.printable_path(target.file),
            download=file_link(target.url, download=True),
            messages=service.catalogue.messages(reader_languages(request)),
        )
        page.headers.add_vary_header("Accept-Language")
        return page

    return router


async def require_target(session: Session, link: str) -> Target:
    """Refuses a link that is not in the index and one that is not for this reader in the same words."""
    target = await session.run(target_of, link)
    if target is None:
        raise HTTPException(404, "That address is not in the index. Search for the page again.")
    return target


def file_link(link: str, download: bool = False) -> str:
    """The relative address at which this server shows or hands out a hit."""
    url, mark, fragment = link.partition("#")
    return f"file?{urlencode({'url': url})}{'&download=true' if download else mark + fragment}"


def _as_page(engine: Engine, url: str, file: SourceFile) -> Shown | None:
    """None for a file that is no text."""
    kind = kind_of(file.url, "")
    page = engine.page(url) if kind and kind.name in (*_STRUCTURED, *_PLAIN) else None
    if not (kind and page):
        return None
    if kind.name in _STRUCTURED and len(page.markdown) <= MAX_MARKDOWN_BYTES:
        html = _rendered(page)
    else:
        text = (kind.name in _PLAIN and _stored_text(file)) or page.text
        if len(text) > MAX_SHOWN_CHARACTERS:
            return None
        html = Markup("<pre>{}</pre>").format(text)
    return Shown(page.title, engine.facets_of(url).get("lang", ""), html)


def _stored_text(file: SourceFile) -> str:
    """With its own line breaks and spaces. Empty if the index was copied here without its pages."""
    try:
        stored = file.pages and read_page(file.pages, file.number)
    except DamagedPageError:
        return ""
    return plain_text_of(stored) if stored and stored.url == file.url else ""


def _rendered(page: PageText) -> Markup:
    """Headings get the ids that hits link to, and links to other files lead through the server."""
    tokens = _MARKDOWN.parse(page.markdown)
    headings = [token for token in tokens if token.type == "heading_open" and token.level == 0]
    for token, entry in zip(headings, (each for each in page.outline if each.level <= 6), strict=False):
        if anchor := entry.link.partition("#")[2]:
            token.attrs["id"] = anchor
    for token in (child for parent in tokens for child in parent.children or ()):
        if token.type == "image":  # Images are not indexed, so there is only their description.
            token.type = "text"
        elif (link := str(token.attrs.get("href", ""))).startswith("file:"):
            token.attrs["href"] = file_link(link)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
