"""What is taken from a body: its links, a sitemap's entries, or the part of a large file worth storing."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from tse_common.kinds import Kind, audio
from tse_common.pages import DamagedPageError, Facts
from tse_scrapy.config.seeds import MAX_URL_LENGTH
from tse_scrapy.fetch.links import outlinks
from tse_scrapy.fetch.responses import header, kept_kind
from tse_scrapy.fetch.sitemaps import read_sitemap
from tse_scrapy.items import Content, Job, NoPage, Sitemap
from tse_scrapy.states import State

MAX_LINKS = 250_000  # Different URLs on one page.


def kind_to_keep(job: Job, content: Content) -> Kind | None:
    return kept_kind(job, content.facts.content_type, content.body, content.facts.file_name)


def not_kept(facts: Facts) -> NoPage:
    """Names the type of a file that the crawl does not keep, and its file name if it came with one."""
    name = f"; {facts.file_name[-100:]}" if facts.file_name else ""
    return NoPage(State.TYPE, facts.content_type[:200] + name)


def with_links(job: Job, content: Content) -> Content:
    """Gives a page the links that the crawl may follow: those of its headers, and those in its body."""
    kind = kind_to_keep(job, content)
    page = content.as_page(job.url)
    try:
        links = outlinks(page, kind, "audio" in job.also, job.render, content.links) if kind else []
    except DamagedPageError:
        links = []  # The indexer will report it.
    remark = content.remark
    if len(links) > MAX_LINKS and len(set(links)) > MAX_LINKS:
        remark = f"Only the first {MAX_LINKS:,} of its links are followed."
    return replace(content, links=_links_to_record(links, repeats=job.trace), remark=remark)


def sitemap_entries(job: Job, body: bytes) -> Sitemap:
    sitemap = read_sitemap(job.url, body, job.render)
    return replace(sitemap, links=_links_to_record(sitemap.links))


def _links_to_record(links: Sequence[str], repeats: bool = False) -> list[str]:
    """Leaves out the likes of mailto: and data:. A URL that is too long is cut to just over the limit."""
    kept = {url: url[: MAX_URL_LENGTH + 1] for url in dict.fromkeys(links) if "://" in url[:16]}
    if repeats and len(kept) <= MAX_LINKS:
        return [kept[url] for url in links if url in kept]
    return list(kept.values())[:MAX_LINKS]


async def abridge(
    job: Job, head: Content, kind: Kind, response: Response, engine: ExecutionEngine
) -> Content:
    """Completes the head of a large audio file with the ranges that hold its tags."""
    length = header(response.headers, "Content-Length")
    size = int(length) if length.isdecimal() else 0
    if size == len(head.body):
        return head

    async def fetch(start: int, stop: int) -> tuple[int, bytes] | None:
        await asyncio.sleep(job.delay)
        headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        meta = {"job": job, "pin": response.meta.get("pin", ""), "range": (start, stop), "verbatim_url": True}
        try:
            reply = await engine.download_async(Request(job.url, headers=headers, meta=meta))
        except Exception:
            return None  # The head alone will do.
        if sent := re.match(r"bytes (\d{1,18})-", header(reply.headers, "Content-Range")):
            return int(sent[1]), reply.body
        return (0, reply.body) if reply.status == 200 and reply.body else None

    body = await audio.abridge(head.body[: kind.head_bytes], size, fetch)
    return replace(head, body=body, facts=replace(head.facts, full_size=size or len(head.body)))
