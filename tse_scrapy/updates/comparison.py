"""Tells pages that have changed from pages that a stand-in has replaced, such as a login form.

A page is replaced if it has lost its own words, and is now empty or a near-duplicate of another such page.
Pages that were really rewritten differ from each other.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from tse_common.pages import Page
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.queue import Entry
from tse_scrapy.queue.store import PageStore
from tse_scrapy.updates.notices import Notice
from tse_scrapy.updates.page_diff import MAX_ECHO, PageDiff
from tse_scrapy.updates.page_text import PageText, Words, page_text, without_ids

SAMPLE = 200  # The changed pages that are read to learn the boilerplate.
UNCHANGED_SAMPLE = 12  # Of the other pages, so that it is known when few have changed.
PEERS = 32  # The pages that each page which has lost its words is compared with.


@dataclass
class Change:
    """How a page's new copy differs from its old one. With nothing set, it is an ordinary edit."""

    noindex: bool = False  # It says noindex, and did not before.
    lost_its_words: bool = False
    is_duplicate: bool = False  # It is also empty, or a near-duplicate of another such page.
    is_teaser: bool = False  # It has only its beginning and then a notice, as behind a paywall.
    notice: Notice | None = None  # What it says in place of its text.

    @property
    def is_lost(self) -> bool:
        return self.is_duplicate or self.is_teaser or self.notice is not None


class Comparison:
    """Compares the old and new copies of many pages. Few are in memory at a time."""

    def __init__(self, pages: PageStore, shown: Mapping[Entry, Entry], suspects: Sequence[Page]) -> None:
        """`shown` has, for each page, the entry whose latest copy a visitor now sees in its place.

        `suspects` are stored pages that may be stand-ins themselves.
        """
        self._pages = pages
        self._shown = shown
        self._boilerplate = cache(self._find_boilerplate)
        self.changes: dict[Entry, Change] = {}
        lost = []  # The pages that have lost their own words.
        endings = {}  # Of the pages that have been cut off.
        for entry in shown:
            old, new = pages.read(entry), pages.read_latest(shown[entry])
            diff = PageDiff(old, new, self._boilerplate)
            noindex = has_directive(new, "noindex") and not has_directive(old, "noindex")
            change = self.changes[entry] = Change(noindex)
            if not diff.old.words <= diff.new_words:  # Most small edits only add words.
                change.lost_its_words = diff.has_lost_its_words()
                if (ending := diff.ending_after_cut()) is not None:
                    endings[entry] = ending
                elif change.lost_its_words:
                    lost.append(entry)
        peers = _sample([*endings], PEERS)
        for entry, ending in endings.items():
            others = [endings[peer] for peer in peers if peer != entry]
            self.changes[entry].is_teaser = self._diff(entry).is_teaser(ending, others)
        self._compare_with_each_other(lost, [page_text(page) for page in suspects])
        duplicates = [entry for entry in lost if self.changes[entry].is_duplicate]
        self._stand_ins = [self._diff(entry).new.words for entry in _sample(duplicates, PEERS)]
        if len(duplicates) > len(lost) / 2:
            self._compare_with_stand_ins(set(lost) - set(duplicates))

    def is_stand_in(self, page: Page) -> bool:
        """Whether a page with no old copy reads like one of those that replaced others."""
        if not self._stand_ins:
            return False
        words = without_ids(page_text(page).words)
        return any(len(words - other) <= min(MAX_ECHO, len(words) // 10) for other in self._stand_ins)

    def _diff(self, entry: Entry) -> PageDiff:
        return PageDiff(
            self._pages.read(entry), self._pages.read_latest(self._shown[entry]), self._boilerplate
        )

    def _find_boilerplate(self) -> Words:
        changed = [page_text(self._pages.read(entry)).words for entry in _sample([*self._shown], SAMPLE)]
        others = [page_text(page).words for page in self._pages.sample(UNCHANGED_SAMPLE)]
        return _common_words(changed) | _common_words(others)

    def _compare_with_each_other(self, lost: list[Entry], suspects: list[PageText]) -> None:
        # By the old text, since pages that were duplicates before prove nothing by being so now.
        peers = {diff.old.digest: diff.message for diff in map(self._diff, _sample(lost, PEERS))}
        for entry in lost:
            diff, change = self._diff(entry), self.changes[entry]
            others = [peer for digest, peer in peers.items() if digest != diff.old.digest]
            others += [suspect for suspect in suspects if suspect != diff.old]
            change.is_duplicate = not diff.new.text or diff.is_near_duplicate(others)
            if change.is_duplicate or diff.is_lone_notice():
                change.notice = diff.notice

    def _compare_with_stand_ins(self, lost: set[Entry]) -> None:
        """Finds the stand-ins whose random token happened to look like a word."""
        notice = without_ids(_common_words(self._stand_ins)) - self._boilerplate()
        for entry in lost if notice else ():
            diff = self._diff(entry)
            words = without_ids(diff.new.words) - self._boilerplate()
            if notice <= words and len(words - notice) <= MAX_ECHO:
                self.changes[entry].is_duplicate = True
                self.changes[entry].notice = diff.notice


def _common_words(pages: Sequence[Words]) -> Words:
    """The words that are on over half of the pages, and on two at least."""
    counts = Counter(word for words in pages for word in words)
    return frozenset(word for word, count in counts.items() if count > max(len(pages) / 2, 1))


def _sample(entries: Sequence[Entry], most: int) -> Sequence[Entry]:
    return entries[:: len(entries) // most + 1]
