"""Why is this page missing?"""

from collections.abc import Callable, Iterator
from pathlib import Path

from tse_common.urls import DEFAULT_PORTS, host_of, resolve
from tse_scrapy.config.seeds import typed_url
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.entry import ORPHAN
from tse_scrapy.report.advice import Adviser
from tse_scrapy.report.commands import held_advice
from tse_scrapy.report.files import ImportAdviser
from tse_scrapy.report.status import count_states, totals
from tse_scrapy.states import ERRORS, LEAVING, TO_CRAWL, State

# From a page directory and a page number to a sentence, if the index lacks that page.
NotIndexed = Callable[[Path, int], str | None]


def why(queue: CrawlQueue, url: str, not_indexed: NotIndexed | None = None) -> list[str]:
    """Sentences on what became of a URL as typed, who linked to it, and what would let it in.

    A command to paste is a line of its own, and begins with two spaces.
    """
    lines = _explain(queue, url, not_indexed)
    needs_a_crawler = lines and lines[-1].startswith("  ") and not lines[-1].endswith(" resume")
    if needs_a_crawler and queue.is_running():
        lines.append("A refresh is running. Wait until it has ended before you start another.")
    return lines


def _explain(queue: CrawlQueue, url: str, not_indexed: NotIndexed | None) -> list[str]:
    plan = queue.plan()
    imported = ImportAdviser(queue, plan) if plan and plan.source is not None else None
    as_file = imported and imported.url_of_file(url)
    spellings = [as_file] if as_file else _spellings(url)
    entry = next(filter(None, map(queue.find, spellings)), None)
    chain = queue.redirect_chain(entry) if entry else []
    lines = list(_describe_chain(queue, chain, not_indexed)) if chain else []
    if holds := [hold for hold in queue.notes.holds() if any(hop.url in hold.urls for hop in chain)]:
        return lines + held_advice(plan, queue.folder, holds)
    if imported:
        if chain and chain[-1].state is not State.UNLINKED:
            return lines + imported.advice(chain[-1])
        return imported.explain_absence(spellings[0])
    lines += [_how_found(queue, entry)] if entry else _never_found(queue, spellings[0])
    if plan:
        target = chain[-1].url if chain else typed_url(url, plan.arguments.render)
        lines += Adviser(queue, plan).advice(chain[-1] if chain else Entry(0, target, host_of(target)))
    return lines


def _spellings(typed: str) -> list[str]:
    """The URLs that the text may mean, the likeliest first."""
    typed = typed.strip()
    if typed.lower().startswith("file:"):
        return [resolve(typed, "") or typed]
    others = [] if "://" in typed else [f"{scheme}://{typed}" for scheme in DEFAULT_PORTS]
    return [typed_url(text, routes) for routes in (True, False) for text in (typed, *others)]


def _describe_chain(queue: CrawlQueue, chain: list[Entry], not_indexed: NotIndexed | None) -> Iterator[str]:
    """What became of a URL and of each that it redirects to."""
    *redirects, last = chain
    if last.state is State.TAKEN and not queue.is_running():
        last = last._replace(state=State.QUEUED)
    yield from map(describe, [*redirects, last])
    if last.stored and last.state is not State.SAVED:
        yield f"Its earlier copy, page {last.number}, is kept{' for now' if last.state in LEAVING else ''}."
    if last.stored and not_indexed and (reason := not_indexed(queue.folder, last.number)):
        yield reason


def describe(entry: Entry) -> str:
    """What became of a URL, as a sentence."""
    url, state, detail = entry.url, entry.state, entry.detail
    if state is State.SAVED:
        return f"{url} is saved as page {entry.number}, at depth {entry.depth or 0}. {detail}".strip()
    if state is State.REDIRECT:
        return f"{url} redirects to {detail}."
    if state in TO_CRAWL | {State.HELD}:
        return f"{url} is {state.label}."
    if state in ERRORS:
        return f"{url} could not be fetched: {detail.rstrip('.')}."
    return f"{url} was left out: {state.label}{f' ({detail})' if detail else ''}."


def _how_found(queue: CrawlQueue, entry: Entry) -> str:
    if entry.distance == 0:
        return "It is a seed."
    if entry.distance >= ORPHAN and not entry.parent:
        return "An earlier crawl found it, and no path from a seed has led to it in this one."
    if not entry.parent:
        return "It was added to the queue directly."
    parent = queue.entry(entry.parent)
    how = "redirected to from" if parent.state is State.REDIRECT else "linked from"
    others = queue.count_inlinks(entry) - 1
    more = f" and {others:,} more" if others > 0 else ""
    return f"It is {'listed in' if parent.sitemap else how} {parent.url}{more}."


def _never_found(queue: CrawlQueue, url: str) -> Iterator[str]:
    yield f"No crawled page links to {url}."
    states = count_states(queue)
    if waiting := totals(states)["to_crawl"]:
        yield f"The crawl is not finished: {waiting:,} more may yet lead to it."
    if states[State.DEPTH]:
        yield "It may lie past the depth limit."
    yield "Links that a script makes, or on a page marked nofollow, are not followed."
