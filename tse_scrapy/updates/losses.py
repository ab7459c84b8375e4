"""Sorts what a refresh found into edits, moves and losses, and names the cause of each loss."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

from tse_common.guard import FEW_PAGES, Cause, Loss
from tse_common.pages import Page
from tse_scrapy.fetch.links import says
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.states import LEAVING, State
from tse_scrapy.updates.comparison import Change, Comparison
from tse_scrapy.updates.notices import Notice, new_notice
from tse_scrapy.updates.wording import Wording, wording_of

MAX_STUB_WORDS = 30  # A page with one link and no more words than this only points to that link.
MAX_OLD_ADDRESSES = 3  # If more pages than this lead to one page, they have gone, and not moved.
MAX_CLOSED_PAGES = 3  # If more than this deny access with a notice or lead to a login, that is a login wall.
MAX_ALIKE = 2  # If more than this turn into one text or into nothing, it is a stand-in, whatever it says.
QUOTED_CHARACTERS = 60
SKETCH_WORDS = 16
MAX_NAMESAKES = 20  # With more pages of one title, the title tells nothing of a move.

_LOGIN_URL = re.compile(
    r"(?:[/.=]|wp-|user|service)(?:log-?[io]n|sign[-_]?in|sso|saml2?|oauth2?|auth(?:orize)?)\b", re.IGNORECASE
)
_CAUSE_OF_STATE = {State.LOGIN: Cause.DENIED, State.ROBOTS: Cause.FORBIDDEN}


@dataclass
class Findings:
    """What a refresh would do to the stored pages."""

    comparison: Comparison
    changed: list[Entry]  # The pages that have a staged copy, or would leave.
    moved: dict[Entry, Entry]  # From the old address to the new one.
    losses: dict[Entry, Loss]
    unindexed: list[Entry]  # They would be losses, but their old copies say noindex, as a wiki's forms do.
    closed: int  # The pages that have closed, with a notice or a redirect, in an unbroken run of refreshes.


def examine(queue: CrawlQueue, suspects: Sequence[Page]) -> Findings:
    """`suspects` are the pages that earlier refreshes let lose their text, perhaps to a stand-in."""
    changed = [*queue.pages.staged(), *queue.stored(LEAVING)]
    targets = {entry: target for entry in changed if (target := _destination(queue, entry))}
    # A page that leads to another is judged by what is there.
    shown = {
        entry: targets.get(entry, entry)
        for entry in changed
        if entry.state == State.SAVED or entry in targets
    }
    comparison = Comparison(queue.pages, shown, suspects)
    sources = Counter(targets.values())
    causes = {}
    moved = {}
    unindexed = []
    for entry in changed:
        change = comparison.changes.get(entry, Change())
        target = targets.get(entry)
        if target and sources[target] <= MAX_OLD_ADDRESSES and not (change.is_lost or change.noindex):
            moved[entry] = target
        elif cause := _cause(entry, change, leads_home=bool(target and target.is_seed)):
            if says(queue.pages.read(entry), "noindex"):
                unindexed.append(entry)
            else:
                causes[entry] = cause
    closed = _find_login_wall(causes, queue.note("closed") or 0)
    _spare_few_alike(causes, comparison, sum(map(comparison.is_stand_in, suspects)))
    moved |= _moves_by_text(queue, [entry for entry, cause in causes.items() if cause is Cause.GONE])
    losses = {
        entry: Loss(entry.url, cause, _seen_at(queue, entry))
        for entry, cause in causes.items()
        if entry not in moved
    }
    return Findings(comparison, changed, moved, losses, unindexed, closed)


def _cause(entry: Entry, change: Change, leads_home: bool) -> Cause | None:
    """Why a page would be lost, going by it alone. None for an edit."""
    notice = None if leads_home else change.notice
    if change.is_cut or notice is Notice.UNAVAILABLE:
        return Cause.STAND_IN
    leads_to_login = _LOGIN_URL.search(entry.detail) and not _LOGIN_URL.search(entry.url)
    if entry.state == State.REDIRECT and (notice is Notice.LOGIN or leads_to_login):
        return Cause.DENIED
    if notice in (Notice.LOGIN, Notice.DENIED):
        return Cause.LOGIN_FORM if notice is Notice.LOGIN else Cause.DENIED
    if entry.state != State.SAVED:
        return _CAUSE_OF_STATE.get(State(entry.state), Cause.GONE)
    if change.noindex:
        return Cause.NOINDEX
    if notice is Notice.NOT_FOUND:
        return Cause.GONE
    return Cause.STAND_IN if change.is_alike else None


def _find_login_wall(causes: dict[Entry, Cause], earlier: int) -> int:
    """Takes many closed pages for a login wall, also if it spreads. Returns the next refresh's `earlier`."""
    closed = [
        entry for entry, cause in causes.items() if cause is Cause.DENIED and entry.state != State.LOGIN
    ]
    if earlier + len(closed) <= MAX_CLOSED_PAGES:
        return earlier + len(closed) if closed else 0
    causes |= dict.fromkeys(closed, Cause.LOGIN_FORM)
    return earlier


def _spare_few_alike(causes: dict[Entry, Cause], comparison: Comparison, suspects: int) -> None:
    """A page or two with one text in unknown words have simply gone. `suspects` earlier ones read alike."""
    alike = [
        entry
        for entry, change in comparison.changes.items()
        if causes.get(entry) is Cause.STAND_IN and not (change.notice or change.is_cut)
    ]
    if len(alike) + suspects <= MAX_ALIKE:
        causes |= dict.fromkeys(alike, Cause.GONE)


def _destination(queue: CrawlQueue, entry: Entry) -> Entry | None:
    """The saved page that a redirect leads to, or a stub such as a meta refresh."""
    start = entry
    if entry.state == State.SAVED:
        links = queue.links_of(entry)
        first = next(links, None)
        if not first or next(links, None):
            return None
        stub = wording_of(queue.pages.read_latest(entry))
        if len(stub.words) > MAX_STUB_WORDS or new_notice(Wording("", ""), stub):
            return None
        start = first
    end = queue.redirect_chain(start)[-1]
    return end if end.state == State.SAVED and end.stored and end.id != entry.id else None


def _moves_by_text(queue: CrawlQueue, gone: Sequence[Entry]) -> dict[Entry, Entry]:
    """Pairs pages that have gone with live ones that have their text, each once.

    A new page need only have the title and most of the words, as its menus may have moved too.
    """
    if len(gone) <= FEW_PAGES and len(gone) < queue.pages.count() - queue.pages.count_new():
        return {}  # They go through anyway.
    by_digest = defaultdict(list)
    by_title: defaultdict[str, dict[Entry, set[int]]] = defaultdict(dict)
    for entry in gone:
        wording = wording_of(queue.pages.read(entry))
        by_digest[wording.digest].append(entry)
        by_title[wording.title][entry] = _sketch(wording)
    new = dict.fromkeys(queue.pages.new_pages())
    older = (entry for entry in queue.stored(frozenset({State.SAVED})) if entry not in new)
    waiting = set(gone)
    moves: dict[Entry, Entry] = {}
    for live in chain(new, older):
        if len(moves) == len(gone):
            break
        wording = wording_of(queue.pages.read_latest(live))
        matches = list(by_digest.get(wording.digest, ()))
        namesakes = by_title.get(wording.title, {})
        if live in new and wording.title and len(namesakes) <= MAX_NAMESAKES:
            sketch = _sketch(wording)
            matches += [old for old, words in namesakes.items() if len(words & sketch) >= len(words) * 2 / 3]
        if old := next((entry for entry in matches if entry in waiting and entry != live), None):
            waiting.remove(old)
            moves[old] = live
    return moves


def _sketch(wording: Wording) -> set[int]:
    """A MinHash of a page's words."""
    return set(heapq.nsmallest(SKETCH_WORDS, (crc32(word.encode()) for word in wording.words)))


def _seen_at(queue: CrawlQueue, entry: Entry) -> str:
    if entry.state == State.REDIRECT:
        return f"it redirects to {entry.detail}"
    if entry.state != State.SAVED:
        return entry.detail or State(entry.state).label
    wording = wording_of(queue.pages.read_latest(entry))
    text = (wording.title or wording.text)[:QUOTED_CHARACTERS]
    return f'it reads "{text}"' if text else "it has no text"
