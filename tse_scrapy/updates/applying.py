"""The end of a crawl or an import: applies what has changed, apart from what the guard holds."""

import time
from collections import Counter

from tse_common.guard import STAND_INS, Cause, Hold, Loss, decide, seconds_in
from tse_common.kinds import kind_of
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.states import LEAVING, OUT_OF_SCOPE, State
from tse_scrapy.updates.comparison import PEERS, Change
from tse_scrapy.updates.losses import Findings, examine
from tse_scrapy.updates.notices import is_login_page

SUSPECT_SECONDS = 7 * 24 * 3600  # How long a page that lost its text is compared with later ones.


def apply_changes(queue: CrawlQueue, arguments: Arguments, failures: frozenset[State]) -> list[Hold]:
    """Brings the page files up to date once nothing is left to fetch, and returns what is held.

    A stored page in one of the states `failures` always keeps its copy, and many of them are an outage.
    """
    now = time.time()
    with queue.transaction():
        for entry in queue.pages.staged():
            if entry.state != State.SAVED:
                queue.pages.discard_staged(entry)
        for entry in queue.stored(LEAVING):
            if _is_unwanted(queue, entry, arguments):
                queue.pages.drop(entry)

        suspects = {
            queue.entry(id): at for id, at in queue.note("suspects") or () if at > now - SUSPECT_SECONDS
        }
        findings = examine(queue, [queue.pages.read(entry) for entry in suspects if entry.stored])
        losses = [Loss(entry.url, Cause.UNREADABLE, entry.detail) for entry in queue.stored(failures)]
        if arguments.prune:
            queue.write_note("pruned_at", now)
        else:
            losses += findings.losses.values()
        before = _pages_by_host(queue, findings) if losses else Counter()
        holds = decide(losses, before, queue.holds(), now, seconds_in(arguments.hold))

        held_urls = {url for hold in holds for url in hold.urls}
        held = {entry for entry in findings.losses if entry.url in held_urls}
        _hold(queue, findings, held)
        accepted = [entry for entry in findings.changed if entry not in held]
        _accept(queue, findings, accepted)
        _drop_login_forms(queue, findings, accepted)
        _note_suspects(queue, findings, accepted, suspects, now)
        queue.write_note("closed", 0 if arguments.prune else findings.closed)
        queue.write_note("holds", [hold.as_json() for hold in holds])
        queue.pages.end_crawl()
    return holds


def _pages_by_host(queue: CrawlQueue, findings: Findings) -> Counter[str]:
    """The pages that losses are measured against. New ones count if they could take the others' place."""
    new = list(queue.pages.new_pages())
    lost = {entry.id for entry in findings.losses}
    unrelated = {entry for entry in new if not _is_found_through(queue, entry, lost)}
    unrelated -= {*findings.moved.values()}
    apart = set(new) - unrelated if len(unrelated) >= len(lost) / 2 else new
    return queue.pages.count_by_host() - Counter(entry.host for entry in [*apart, *findings.unindexed])


def _is_unwanted(queue: CrawlQueue, entry: Entry, arguments: Arguments) -> bool:
    """Whether the owner's own change explains why a stored page leaves."""
    if entry.state == State.TYPE:
        return has_unwanted_kind(queue, entry, arguments)
    if entry.state == State.ROBOTS:
        return queue.pages.facts(entry).ignore_robots
    return entry.state in OUT_OF_SCOPE


def has_unwanted_kind(queue: CrawlQueue, entry: Entry, arguments: Arguments) -> bool:
    facts = queue.pages.facts(entry)
    kind = kind_of(entry.url, facts.content_type, name=facts.file_name)
    return bool(kind and not arguments.keeps(kind))


def _hold(queue: CrawlQueue, findings: Findings, held: set[Entry]) -> None:
    """Keeps the old copies, and drops the new pages that are part of an outage, such as its login form."""
    for entry in held:
        if entry.state == State.SAVED:
            queue.pages.discard_staged(entry)
            queue.set_state(entry, State.HELD, "")
    outage = {entry.id for entry in held}
    wanted = {target.id for target in findings.moved.values()}
    for entry in sorted(queue.pages.new_pages() if held else (), key=lambda entry: entry.distance):
        if entry.id in wanted:
            continue
        page = queue.pages.read(entry)
        if _is_found_through(queue, entry, outage) or findings.comparison.is_stand_in(page):
            outage.add(entry.id)
            queue.pages.drop(entry)
            queue.set_state(entry, State.HELD, "")


def _is_found_through(queue: CrawlQueue, entry: Entry, ids: set[int]) -> bool:
    """Whether one of these URLs leads to the page, by a link or by redirects alone."""
    while entry.parent and entry.parent not in ids:
        entry = queue.entry(entry.parent)
        if entry.state != State.REDIRECT:
            return False
    return entry.parent is not None


def _accept(queue: CrawlQueue, findings: Findings, entries: list[Entry]) -> None:
    """Replaces or drops the pages, and tells the indexer which were losses."""
    withdrawn = set(queue.note("withdrawn") or ())
    is_in_doubt = False
    for entry in entries:
        change = findings.comparison.changes.get(entry, Change())
        loss = findings.losses.get(entry)
        withdrawn.discard(entry.number)
        if entry.state != State.SAVED:
            queue.pages.drop(entry)
        elif loss and loss.cause in STAND_INS and change.notice and not change.is_cut:
            queue.pages.drop(entry)  # --prune gives the page up, but a notice is still no page.
            queue.set_state(entry, State.INCOMPLETE, f"a notice came in its place: {loss.detail}")
        else:
            queue.pages.accept_staged(entry)
            if loss or entry in findings.moved:
                withdrawn.add(entry.number)
            if change.lost_its_words or change.noindex:
                is_in_doubt = True
                queue.pages.distrust_date(entry)
    if is_in_doubt:  # A new page may be a stand-in as well, and has no old copy to show it.
        for entry in queue.pages.new_pages():
            queue.pages.distrust_date(entry)
    queue.write_note("withdrawn", sorted(withdrawn))


def _drop_login_forms(queue: CrawlQueue, findings: Findings, accepted: list[Entry]) -> None:
    """Keeps a login form from taking the place of the pages that --prune gave up, now and later."""
    walled = {*(queue.note("walled") or ())}
    lost = findings.losses.keys() & accepted
    walled |= {entry.id for entry in lost if findings.losses[entry].cause is Cause.LOGIN_FORM}
    for entry in list(queue.pages.new_pages()) if walled else ():
        is_in_their_place = entry.id in walled or _is_found_through(queue, entry, walled)
        if is_in_their_place and is_login_page(queue.pages.read(entry)):
            queue.pages.drop(entry)
            queue.set_state(entry, State.LOGIN, "the site shows only a login form")
    queue.write_note("walled", sorted(id for id in walled if not queue.entry(id).stored))


def _note_suspects(
    queue: CrawlQueue, findings: Findings, accepted: list[Entry], earlier: dict[Entry, float], now: float
) -> None:
    """Remembers the latest pages whose new text may yet prove to be a stand-in."""
    harmless = {*findings.moved, *findings.unindexed}
    changes = findings.comparison.changes
    suspects = [(entry.id, at) for entry, at in earlier.items() if entry not in accepted]
    for entry in accepted:
        if entry.state == State.SAVED and entry not in harmless and changes[entry].may_be_a_stand_in:
            suspects.append((entry.id, now))
    queue.write_note("suspects", suspects[-PEERS:])
