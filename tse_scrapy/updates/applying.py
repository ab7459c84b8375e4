"""The end of a crawl or an import: applies what has changed, apart from what the guard holds."""

import time
from collections import Counter

from tse_common.guard import STAND_INS, Cause, Hold, Loss, decide, seconds_in
from tse_common.kinds import kind_of
from tse_common.urls import host_of
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.states import LEAVING, OUT_OF_SCOPE, State
from tse_scrapy.updates.comparison import PEERS
from tse_scrapy.updates.losses import Diff
from tse_scrapy.updates.notices import is_login_page

SUSPECT_SECONDS = 7 * 24 * 3600  # How long a page that lost its text is compared with later ones.
ONLY_A_LOGIN_FORM = "the site shows only a login form"


def apply_changes(queue: CrawlQueue, arguments: Arguments, failures: frozenset[State]) -> list[Hold]:
    """Brings the page files up to date once nothing is left to fetch, and returns what is held.

    A stored page in one of the states `failures` always keeps its copy, and many of them are an outage.
    """
    now = time.time()
    notes = queue.notes
    with queue.transaction():
        for entry in queue.pages.staged():
            if entry.state is not State.SAVED:
                queue.pages.discard_staged(entry)
        for entry in queue.stored(LEAVING):
            if _is_excluded_by_owner(queue, entry, arguments):
                queue.pages.drop(entry)

        suspects = {queue.entry(id): at for id, at in notes["suspects"] or () if at > now - SUSPECT_SECONDS}
        diff = Diff(queue, [queue.pages.read(entry) for entry in suspects if entry.stored])
        confirmed = _confirmed(diff, notes.holds()) if arguments.prune else set()
        losses = [Loss(entry.url, Cause.UNREADABLE, entry.detail) for entry in queue.stored(failures)]
        losses += [loss for loss in diff.losses.values() if loss.url not in confirmed]
        pages = _pages_by_host(queue, diff) - Counter(map(host_of, confirmed)) if losses else Counter()
        holds = decide(losses, pages, notes.holds(), now, seconds_in(arguments.hold))

        held_urls = {url for hold in holds for url in hold.urls}
        held = {entry for entry in diff.losses if entry.url in held_urls}
        accepted = [entry for entry in diff.changed if entry not in held]
        _hold(queue, diff, held)
        _accept(queue, diff, accepted)
        _drop_login_forms(queue, diff, accepted)

        # The latest pages whose new text may yet prove to be a stand-in.
        for entry in accepted:
            suspects.pop(entry, None)
            if diff.is_suspect(entry):
                suspects[entry] = now
        notes["suspects"] = [(entry.id, at) for entry, at in suspects.items()][-PEERS:]
        notes["closed"] = 0 if arguments.prune else diff.closed
        notes["holds"] = [hold.as_json() for hold in holds]
        if arguments.prune:
            notes["pruned_at"] = now
        queue.pages.end_crawl()
    return holds


def _confirmed(diff: Diff, shown: list[Hold]) -> set[str]:
    """The URLs whose loss --prune accepts: those that the owner was shown as held, or all if nothing was."""
    lost = {entry.url for entry in diff.losses}
    held = {url for hold in shown if hold.cause is not Cause.UNREADABLE for url in hold.urls}
    return lost & held if shown else lost


def _pages_by_host(queue: CrawlQueue, diff: Diff) -> Counter[str]:
    """The pages that losses are measured against.

    New pages count only if they could replace the lost ones: they are at least half as many, not counting
    those that lost pages have moved to or link to.
    """
    new = set(queue.pages.new_pages())
    lost = {entry.id for entry in diff.losses}
    unrelated = {entry for entry in new - {*diff.moved.values()} if not _is_found_through(queue, entry, lost)}
    uncounted = new - unrelated if len(unrelated) >= len(lost) / 2 else new
    return queue.pages.count_by_host() - Counter(entry.host for entry in [*uncounted, *diff.unindexed])


def _is_excluded_by_owner(queue: CrawlQueue, entry: Entry, arguments: Arguments) -> bool:
    """Whether a change of the crawl's arguments explains why a stored page leaves."""
    if entry.state is State.TYPE:
        return has_unwanted_kind(queue, entry, arguments)
    if entry.state is State.ROBOTS:
        return queue.pages.facts(entry).ignore_robots
    return entry.state in OUT_OF_SCOPE


def has_unwanted_kind(queue: CrawlQueue, entry: Entry, arguments: Arguments) -> bool:
    facts = queue.pages.facts(entry)
    kind = kind_of(entry.url, facts.content_type, name=facts.file_name)
    return bool(kind and not arguments.keeps(kind))


def _hold(queue: CrawlQueue, diff: Diff, held: set[Entry]) -> None:
    """Keeps the old copies, and drops the new pages that are part of an outage, such as its login form."""
    for entry in held:
        if entry.state is State.SAVED:
            queue.pages.discard_staged(entry)
            queue.set_state(entry, State.HELD)
    outage = {entry.id for entry in held}
    new_addresses = {target.id for target in diff.moved.values()}
    for entry in sorted(queue.pages.new_pages() if held else (), key=lambda entry: entry.distance):
        if entry.id in new_addresses:
            continue
        if _is_found_through(queue, entry, outage) or diff.comparison.is_stand_in(queue.pages.read(entry)):
            outage.add(entry.id)
            queue.drop(entry, State.HELD)


def _is_found_through(queue: CrawlQueue, entry: Entry, ids: set[int]) -> bool:
    """Whether one of these URLs leads to the page, by a link or by redirects alone."""
    while entry.parent and entry.parent not in ids:
        entry = queue.entry(entry.parent)
        if entry.state is not State.REDIRECT:
            return False
    return entry.parent is not None


def _accept(queue: CrawlQueue, diff: Diff, entries: list[Entry]) -> None:
    """Replaces or drops the pages, and records which were losses, so that the indexer holds none again."""
    withdrawn = set(queue.notes["withdrawn"] or ())
    distrusted = []
    for entry in entries:
        change = diff.change_of(entry)
        loss = diff.losses.get(entry)
        withdrawn.discard(entry.number)
        if entry.state is not State.SAVED:
            queue.pages.drop(entry)
        elif loss and loss.cause in STAND_INS and change.notice and not change.is_teaser:
            # --prune gives the page up, but a notice is still no page.
            queue.drop(entry, State.INCOMPLETE, f"a notice came in its place: {loss.detail}")
        else:
            queue.pages.accept_staged(entry)
            if loss or entry in diff.moved:
                withdrawn.add(entry.number)
            if change.lost_its_words or change.noindex:
                distrusted.append(entry)
    if distrusted:  # A new page may be a stand-in as well, and has no old copy to show it.
        for entry in [*distrusted, *queue.pages.new_pages()]:
            queue.pages.distrust_date(entry)
    queue.notes["withdrawn"] = sorted(withdrawn)


def _drop_login_forms(queue: CrawlQueue, diff: Diff, accepted: list[Entry]) -> None:
    """Keeps a login form from taking the place of the pages that --prune gave up, now and later."""
    walled = set(queue.notes["walled"] or ())
    walled |= {
        entry.id for entry in diff.losses.keys() & accepted if diff.losses[entry].cause is Cause.LOGIN_FORM
    }
    for entry in list(queue.pages.new_pages()) if walled else ():
        is_in_their_place = entry.id in walled or _is_found_through(queue, entry, walled)
        if is_in_their_place and is_login_page(queue.pages.read(entry)):
            queue.drop(entry, State.LOGIN, ONLY_A_LOGIN_FORM)
    queue.notes["walled"] = sorted(id for id in walled if not queue.entry(id).stored)
