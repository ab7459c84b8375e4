"""Why is this page missing?"""

from collections.abc import Callable, Iterator
from pathlib import Path

from tse_common.pages import MARKER
from tse_common.terminal import command_line
from tse_common.urls import DEFAULT_PORTS, resolve
from tse_scrapy.config.seeds import typed_url
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.directory import is_being_crawled, remembered_plan
from tse_scrapy.queue.entry import ORPHAN
from tse_scrapy.report.advice import Adviser, Remedy, unknown_entry
from tse_scrapy.report.commands import change_lines, held_advice, login_advice
from tse_scrapy.report.files import advice_for_file, url_of_file
from tse_scrapy.states import ERRORS, LEAVING, TEMPORARY, TO_CRAWL, State

# From a page directory and a page number to a sentence, if the index lacks that page.
NotIndexed = Callable[[Path, int], str | None]


def why(queue: CrawlQueue, url: str, not_indexed: NotIndexed | None = None) -> list[str]:
    """Sentences on what became of a URL as typed, who linked to it, and what would let it in.

    A command to paste is a line of its own, and begins with two spaces.
    """
    lines = _explain(queue, url, not_indexed)
    needs_a_crawler = lines and lines[-1].startswith("  ") and not lines[-1].endswith(" resume")
    if needs_a_crawler and is_being_crawled(queue.folder):
        lines.append("A refresh is running. Wait until it has ended before you start another.")
    return lines


def _explain(queue: CrawlQueue, url: str, not_indexed: NotIndexed | None) -> list[str]:
    plan = remembered_plan(queue.folder) if (queue.folder / MARKER).exists() else None
    is_imported = bool(plan and plan.source is not None)
    as_file = url_of_file(plan, url) if plan and is_imported else None
    spellings = [as_file] if as_file else _spellings(url)
    entry = next(filter(None, map(queue.find, spellings)), None)
    chain = queue.redirect_chain(entry) if entry else []
    lines = list(_describe_chain(queue, chain, not_indexed))
    if holds := [hold for hold in queue.holds() if any(hop.url in hold.urls for hop in chain)]:
        return [*lines, *held_advice(plan, queue.folder, holds)]
    if plan and is_imported:
        if chain and chain[-1].state != State.UNLINKED:
            return lines + advice_for_file(queue, plan, chain[-1])
        return advice_for_file(queue, plan, unknown_entry(spellings[0]))
    lines += [_source(queue, entry)] if entry else _never_met(queue, spellings[0])
    if plan:
        routes = plan.arguments.render
        last = chain[-1] if chain else unknown_entry(typed_url(url, routes))
        lines += advice_for(queue, Adviser(queue, plan), last)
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
    if not chain:
        return
    if chain[-1].state == State.TAKEN and not is_being_crawled(queue.folder):
        chain = [*chain[:-1], chain[-1]._replace(state=State.QUEUED)]
    yield from map(describe, chain)
    last = chain[-1]
    if last.stored and last.state != State.SAVED:
        going = " for now" if last.state in LEAVING else ""
        yield f"Its earlier copy, page {last.number}, is kept{going}."
    if last.stored and last.number and not_indexed:
        yield from filter(None, [not_indexed(queue.folder, last.number)])


def describe(entry: Entry) -> str:
    """What became of a URL, as a sentence."""
    state = State(entry.state)
    if state is State.SAVED:
        saved = f"{entry.url} is saved as page {entry.number}, at depth {entry.depth or 0}."
        return f"{saved} {entry.detail}".strip()
    if state is State.REDIRECT:
        return f"{entry.url} redirects to {entry.detail}."
    if state in TO_CRAWL | {State.HELD}:
        return f"{entry.url} is {state.label}."
    if state in ERRORS:
        return f"{entry.url} could not be fetched: {entry.detail.rstrip('.')}."
    return f"{entry.url} was left out: {state.label}{f' ({entry.detail})' if entry.detail else ''}."


def advice_for(queue: CrawlQueue, adviser: Adviser, entry: Entry) -> list[str]:
    """The further obstacles in a URL's way, and the command that clears them all, or why none can."""
    remedy = adviser.remedy(entry)
    further = [state.label for state in remedy.obstacles if state != entry.state]
    lines = [f"It is also {'; and '.join(further)}."] if further else []
    if adviser.says_noindex(entry):
        lines.append("It says noindex, so it stays out of the index.")
    if remedy.impossible:
        lines.append(f"No command can bring it in: {remedy.impossible}.")
        return [*lines, login_advice(adviser.plan)] if entry.state == State.LOGIN else lines
    has_changes = bool(remedy.options or remedy.settings)
    if entry.state == State.SAVED and not has_changes:
        return lines
    running = is_being_crawled(queue.folder)
    if queue.note("paused"):
        lines += ["The crawl is paused. To lift that:", f"  {command_line('queue', queue.folder, 'resume')}"]
    if running and entry.state in TO_CRAWL and not has_changes:
        return lines
    change = change_lines(adviser.plan, queue.folder, remedy.options, remedy.settings)
    return [*lines, _lead_in(entry, remedy), *change]


def _lead_in(entry: Entry, remedy: Remedy) -> str:
    if remedy.is_for_owners:
        return "If the site is yours, this ignores what it asks of robots:"
    if entry.state in TEMPORARY:
        return "To try it again:"
    return "To go on with the crawl:" if entry.state in TO_CRAWL else "To let it in:"


def _source(queue: CrawlQueue, entry: Entry) -> str:
    if entry.distance == 0:
        return "It is a seed."
    if entry.distance >= ORPHAN and not entry.parent:
        return "An earlier crawl found it, and no path from a seed has led to it in this one."
    if not entry.parent:
        return "It was added to the queue directly."
    parent = queue.entry(entry.parent)
    how = "listed in" if parent.sitemap else "linked from"
    if parent.state == State.REDIRECT and not parent.sitemap:
        how = "redirected to from"
    others = queue.count_links_to(entry) - 1
    return f"It is {how} {parent.url}{f' and {others:,} more' if others > 0 else ''}."


def _never_met(queue: CrawlQueue, url: str) -> list[str]:
    lines = [f"No crawled page links to {url}."]
    states = queue.figures.count_states()
    waiting = sum(states[state] for state in TO_CRAWL)
    if waiting:
        lines.append(f"The crawl is not finished: {waiting:,} more may yet lead to it.")
    if states[State.DEPTH]:
        lines.append("It may lie past the depth limit.")
    return [*lines, "Links that a script makes, or on a page marked nofollow, are not followed."]
