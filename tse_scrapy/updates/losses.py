"""Sorts what a refresh found into edits, moves and losses, and names the cause of each loss."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from zlib import crc32

from tse_common.guard import FEW_PAGES, Cause, Loss
from tse_common.pages import Page
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.states import LEAVING, State
from tse_scrapy.updates.comparison import Change, Comparison
from tse_scrapy.updates.notices import Notice, new_notice
from tse_scrapy.updates.page_text import PageText, page_text

MAX_STUB_WORDS = 30  # A page with one link and no more words than this only points to that link.
MAX_OLD_ADDRESSES = 3  # If more pages than this lead to one page, they have gone, and not moved.
MAX_CLOSED_PAGES = 3  # If more than this deny access with a notice or lead to a login, that is a login wall.
MAX_DUPLICATES = 2  # If more pages turn into one text or into nothing, it is a stand-in, whatever it says.
QUOTED_CHARACTERS = 60
SKETCH_WORDS = 16
MAX_SAME_TITLE = 20  # With more pages of one title, the title tells nothing of a move.

_LOGIN_URL = re.compile(
    r"(?:[/.=]|wp-|user|service)(?:log-?[io]n|sign[-_]?in|sso|saml2?|oauth2?|auth(?:orize)?)\b", re.IGNORECASE
)
_CAUSE_OF_STATE = {State.LOGIN: Cause.DENIED, State.ROBOTS: Cause.FORBIDDEN}


class Diff:
    """What a refresh would do to the stored pages."""

    def __init__(self, queue: CrawlQueue, suspects: Sequence[Page]) -> None:
        """`suspects` are the pages that earlier refreshes let lose their text, perhaps to a stand-in."""
        self.changed = [*queue.pages.staged(), *queue.stored(LEAVING)]  # With a staged copy, or leaving.
        self.moved: dict[Entry, Entry] = {}  # From the old address to the new one.
        self.unindexed: set[Entry] = set()  # Lost, but their old copies say noindex, as a wiki's forms do.
        targets = {entry: target for entry in self.changed if (target := _destination(queue, entry))}
        # A page that redirects is compared with the page that it leads to.
        shown = {
            entry: targets.get(entry, entry)
            for entry in self.changed
            if entry.state is State.SAVED or entry in targets
        }
        self.comparison = Comparison(queue.pages, shown, suspects)
        sources = Counter(targets.values())
        causes = {}
        for entry in self.changed:
            change = self.change_of(entry)
            target = targets.get(entry)
            if target and sources[target] <= MAX_OLD_ADDRESSES and not (change.is_lost or change.noindex):
                self.moved[entry] = target
            elif cause := _cause(entry, change, leads_home=bool(target and target.is_seed)):
                if has_directive(queue.pages.read(entry), "noindex"):
                    self.unindexed.add(entry)
                else:
                    causes[entry] = cause
        # How many pages have closed, with a notice or a redirect, in an unbroken run of refreshes.
        self.closed = _find_login_wall(causes, queue.notes["closed"] or 0)
        self._take_few_duplicates_as_gone(causes, suspects)
        self.moved |= _moves_by_text(queue, [entry for entry, cause in causes.items() if cause is Cause.GONE])
        self.losses = {
            entry: Loss(entry.url, cause, _seen_at(queue, entry))
            for entry, cause in causes.items()
            if entry not in self.moved
        }

    def change_of(self, entry: Entry) -> Change:
        return self.comparison.changes.get(entry, Change())

    def is_suspect(self, entry: Entry) -> bool:
        """Whether a page has lost its text with no sign of why, so that its new copy may be a stand-in."""
        change = self.change_of(entry)
        is_explained = change.notice or change.noindex or entry in self.moved or entry in self.unindexed
        return entry.state is State.SAVED and change.lost_its_words and not is_explained

    def _take_few_duplicates_as_gone(self, causes: dict[Entry, Cause], suspects: Sequence[Page]) -> None:
        """A page or two that share a text in unknown wording are soft 404s. Earlier suspects count too."""
        duplicates = [
            entry
            for entry, change in self.comparison.changes.items()
            if causes.get(entry) is Cause.STAND_IN and not (change.notice or change.is_teaser)
        ]
        if len(duplicates) + sum(map(self.comparison.is_stand_in, suspects)) <= MAX_DUPLICATES:
            causes |= dict.fromkeys(duplicates, Cause.GONE)


def _cause(entry: Entry, change: Change, leads_home: bool) -> Cause | None:
    """Why a page would be lost, going by it alone. None for an edit."""
    notice = None if leads_home else change.notice
    if change.is_teaser or notice is Notice.UNAVAILABLE:
        return Cause.STAND_IN
    leads_to_login = _LOGIN_URL.search(entry.detail) and not _LOGIN_URL.search(entry.url)
    if entry.state is State.REDIRECT and (notice is Notice.LOGIN or leads_to_login):
        return Cause.DENIED
    if notice in (Notice.LOGIN, Notice.DENIED):
        return Cause.LOGIN_FORM if notice is Notice.LOGIN else Cause.DENIED
    if entry.state is not State.SAVED:
        return _CAUSE_OF_STATE.get(entry.state, Cause.GONE)
    if change.noindex:
        return Cause.NOINDEX
    if notice is Notice.NOT_FOUND:
        return Cause.GONE
    return Cause.STAND_IN if change.is_duplicate else None


def _find_login_wall(causes: dict[Entry, Cause], earlier: int) -> int:
    """Reclassifies closed pages as a login wall if they are many, with the `earlier` ones of past refreshes.

    Returns the count to carry over to the next refresh.
    """
    closed = [
        entry for entry, cause in causes.items() if cause is Cause.DENIED and entry.state is not State.LOGIN
    ]
    if earlier + len(closed) <= MAX_CLOSED_PAGES:
        return earlier + len(closed) if closed else 0
    causes |= dict.fromkeys(closed, Cause.LOGIN_FORM)
    return earlier


def _destination(queue: CrawlQueue, entry: Entry) -> Entry | None:
    """The saved page that a redirect leads to, or a stub such as a meta refresh."""
    start = entry
    if entry.state is State.SAVED:
        links, _ = queue.outlinks(entry.id)
        if len(links) != 1:
            return None
        stub = page_text(queue.pages.read_latest(entry))
        if len(stub.words) > MAX_STUB_WORDS or new_notice(PageText("", ""), stub):
            return None
        start = queue.entry(links[0])
    end = queue.redirect_chain(start)[-1]
    return end if end.state is State.SAVED and end.stored and end.id != entry.id else None


def _moves_by_text(queue: CrawlQueue, gone: Sequence[Entry]) -> dict[Entry, Entry]:
    """Pairs pages that have gone with live ones that have their text, each once.

    A new page need only have the title and most of the words, as its menus may have moved too.
    """
    if not gone or (len(gone) <= FEW_PAGES and len(gone) < queue.pages.count_old()):
        return {}  # The guard lets so few go anyway.
    by_digest = defaultdict(list)
    by_title: defaultdict[str, dict[Entry, set[int]]] = defaultdict(dict)
    for entry in gone:
        text = page_text(queue.pages.read(entry))
        by_digest[text.digest].append(entry)
        by_title[text.title][entry] = _sketch(text)
    new = dict.fromkeys(queue.pages.new_pages())
    older = (entry for entry in queue.stored([State.SAVED]) if entry not in new)
    waiting = set(gone)
    moves: dict[Entry, Entry] = {}
    for live in chain(new, older):
        if len(moves) == len(gone):
            break
        text = page_text(queue.pages.read_latest(live))
        matches = list(by_digest.get(text.digest, ()))
        same_title = by_title.get(text.title, {})
        if live in new and text.title and len(same_title) <= MAX_SAME_TITLE:
            sketch = _sketch(text)
            matches += [old for old, words in same_title.items() if len(words & sketch) >= len(words) * 2 / 3]
        if old := next((entry for entry in matches if entry in waiting and entry != live), None):
            waiting.remove(old)
            moves[old] = live
    return moves


def _sketch(text: PageText) -> set[int]:
    """A MinHash of a page's words."""
    return set(heapq.nsmallest(SKETCH_WORDS, (crc32(word.encode()) for word in text.words)))


def _seen_at(queue: CrawlQueue, entry: Entry) -> str:
    """What the site now serves at the URL, for a message."""
    if entry.state is State.REDIRECT:
        return f"it redirects to {entry.detail}"
    if entry.state is not State.SAVED:
        return entry.reason
    page = page_text(queue.pages.read_latest(entry))
    quoted = (page.title or page.text)[:QUOTED_CHARACTERS]
    return f'it reads "{quoted}"' if quoted else "it has no text"
