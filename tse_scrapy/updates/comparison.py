"""Tells pages that have changed from pages that a stand-in has replaced, such as a login form.

A page's own words are those that few other pages have, so the site's boilerplate does not count. A page is
replaced if it has lost its own words, and is now empty or a near-duplicate of another such page. A new theme
takes no page's own words away, and rewritten pages differ from each other.

An echo is a stand-in's mention of the page that was asked for: its URL, its path or its old title.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from urllib.parse import quote, unquote

from tse_common.pages import Page
from tse_common.urls import split
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.queue import Entry
from tse_scrapy.queue.store import PageStore
from tse_scrapy.updates.notices import (
    MAX_NOTICE_WORDS,
    Notice,
    demands_more,
    has_password_field,
    is_explicit,
    new_notice,
)
from tse_scrapy.updates.page_text import PageText, is_identifier, page_text, tokenize, words_in

SAMPLE = 200  # The pages that are read to learn which words are common.
UNCHANGED_SAMPLE = 12  # Of the other pages, so that the boilerplate is known when few have changed.
PEERS = 32  # The pages that each page which has lost its words is compared with.
MAX_ECHO = 12  # The words by which two copies of one stand-in may differ.
MAX_LONE_WORDS = 40  # The new words of a notice that no other page shares.
MIN_TEASER_WORDS = 4  # A page with fewer words of its own has no beginning and end to tell apart.

Words = frozenset[str]


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class _Copies:
    """The old and the new copy of one page."""

    old: PageText
    new: PageText
    path: str
    echoes: tuple[str, ...]  # The echoes that a stand-in for this page might have.
    noindex: bool  # Whether only the new copy says so.
    asks_for_password: bool  # Likewise.

    @cached_property
    def new_words(self) -> Words:
        """The new copy's words, apart from the echoes that the old copy lacked."""
        return words_in(_without(self.new.text, [echo for echo in self.echoes if echo not in self.old.text]))

    @property
    def added_words(self) -> Words:
        return _plain(self.new_words - self.old.words)

    @property
    def has_new_title(self) -> bool:
        return self.new.title != self.old.title

    @property
    def notice(self) -> Notice | None:
        return new_notice(self.old, self.new) or (Notice.LOGIN if self.asks_for_password else None)

    @cached_property
    def message(self) -> PageText:
        """The new copy without its echoes. It is the same for pages with the same stand-in."""
        return PageText(_without(self.new.title, self.echoes), _without(self.new.text, self.echoes))


class Comparison:
    """Compares the old and new copies of many pages. Few are in memory at a time."""

    def __init__(self, pages: PageStore, shown: Mapping[Entry, Entry], suspects: Sequence[Page]) -> None:
        """`shown` has, for each page, the entry whose latest copy a visitor now sees in its place.

        `suspects` are stored pages that may be stand-ins themselves.
        """
        self._pages = pages
        self._shown = shown
        self.changes: dict[Entry, Change] = {}
        self._old_digests: dict[Entry, int] = {}
        lost = []
        cut = {}  # The words that each has added below its beginning.
        for entry in shown:
            copies = self._read(entry)
            self.changes[entry] = Change(copies.noindex)
            if not copies.old.words <= copies.new_words:  # Most small edits only add words.
                self._old_digests[entry] = copies.old.digest
                if last := _last_word_of_teaser(copies, self._boilerplate):
                    cut[entry] = copies.added_words & words_in(copies.new.text.lower().partition(last)[2])
                elif _has_lost_its_words(copies, self._boilerplate):
                    lost.append(entry)
        self._compare_with_each_other(lost, [page_text(page) for page in suspects])
        self._compare_endings(cut)
        duplicates = [entry for entry in lost if self.changes[entry].is_duplicate]
        self._stand_ins = [self._read(entry).new.words for entry in _sample(duplicates, PEERS)]
        if len(duplicates) > len(lost) / 2:
            self._compare_with_stand_ins(set(lost) - set(duplicates))

    @cached_property
    def _boilerplate(self) -> Words:
        changed = [page_text(self._pages.read(entry)).words for entry in _sample([*self._shown], SAMPLE)]
        others = [page_text(page).words for page in self._pages.sample(UNCHANGED_SAMPLE)]
        return _common_words(changed) | _common_words(others)

    def is_stand_in(self, page: Page) -> bool:
        """Whether a page with no old copy reads like one of those that replaced others."""
        if not self._stand_ins:
            return False
        words = _plain(page_text(page).words)
        return any(len(words - other) <= min(MAX_ECHO, len(words) // 10) for other in self._stand_ins)

    def _compare_with_each_other(self, lost: list[Entry], suspects: list[PageText]) -> None:
        peers = {self._old_digests[entry]: self._read(entry).message for entry in _sample(lost, PEERS)}
        for entry in lost:
            copies = self._read(entry)
            others = [peer for digest, peer in peers.items() if digest != copies.old.digest]
            others += [suspect for suspect in suspects if suspect != copies.old]
            is_duplicate = not copies.new.text or _is_near_duplicate(others, copies, self._boilerplate)
            notice = copies.notice if is_duplicate or _is_lone_notice(copies, self._boilerplate) else None
            self.changes[entry] = Change(copies.noindex, True, is_duplicate, notice=notice)

    def _compare_endings(self, cut: dict[Entry, Words]) -> None:
        """Tells a teaser from a page that was shortened: a teaser adds a notice, or ends as another does."""
        peers = _sample([*cut], PEERS)
        for entry, ending in cut.items():
            copies = self._read(entry)
            others = [cut[peer] for peer in peers if peer != entry]
            # One word may differ, as a teaser may stop within a word.
            differing = min((len(ending - other) for other in others), default=len(ending))
            is_shared = differing <= 1 and differing < len(ending) / 2
            lost_its_words = _has_lost_its_words(copies, self._boilerplate)
            is_notice = copies.notice not in (None, Notice.NOT_FOUND)
            ends_in_login = copies.notice is Notice.LOGIN and 0 < len(ending) <= MAX_ECHO
            if ends_in_login or (is_notice and is_explicit(copies.old, copies.new)):
                is_teaser = is_shared or len(copies.added_words) <= MAX_LONE_WORDS
            else:
                is_teaser = is_shared and (is_notice or lost_its_words) and len(ending) <= MAX_NOTICE_WORDS
            self.changes[entry] = Change(copies.noindex, lost_its_words, is_teaser=is_teaser)

    def _compare_with_stand_ins(self, lost: set[Entry]) -> None:
        """Finds the stand-ins whose random token happened to look like a word."""
        notice = _plain(_common_words(self._stand_ins)) - self._boilerplate
        for entry in lost if notice else ():
            copies = self._read(entry)
            words = _plain(copies.new.words) - self._boilerplate
            if notice <= words and len(words - notice) <= MAX_ECHO:
                self.changes[entry] = replace(self.changes[entry], is_duplicate=True, notice=copies.notice)

    def _read(self, entry: Entry) -> _Copies:
        old_page, new_page = self._pages.read(entry), self._pages.read_latest(self._shown[entry])
        old = page_text(old_page)
        url = old_page.url
        path = split(url)[3]
        names = (url, quote(url, safe=""), path, unquote(path), quote(path, safe=""), old.title)
        echoes = tuple(name for name in names if len(name) > 1)
        noindex = has_directive(new_page, "noindex") and not has_directive(old_page, "noindex")
        asks_for_password = has_password_field(new_page) and not has_password_field(old_page)
        return _Copies(old, page_text(new_page), path, echoes, noindex, asks_for_password)


def _is_lone_notice(copies: _Copies, boilerplate: Words) -> bool:
    """Whether a page that no other resembles is a notice: a short and explicit one, as it may be an edit."""
    length = len(copies.new.words - boilerplate)
    if copies.asks_for_password:
        return length <= MAX_NOTICE_WORDS
    is_worded_so = is_explicit if copies.has_new_title else demands_more
    return length <= MAX_LONE_WORDS and is_worded_so(copies.old, copies.new)


def _is_near_duplicate(others: list[PageText], copies: _Copies, boilerplate: Words) -> bool:
    """Whether the new copy differs from one of the others by few words, relative to its lengths."""
    message = copies.message
    # A number counts if the page had it before. Any other may be a date or a request id.
    known = copies.old.words | words_in(f"{copies.old.title} {copies.path}")
    words = _plain(message.words) | (message.words & known)
    allowed = min(MAX_ECHO, len(words) // 6, len(copies.old.words - boilerplate) // 4)
    # Pages that have given up their titles for the same new one may differ more.
    shared_title = message.title if copies.has_new_title else ""
    allowed_under_one_title = min(MAX_ECHO, len(words) // 3) if shared_title else allowed
    return any(
        len(words - other.words) <= (allowed_under_one_title if other.title == shared_title else allowed)
        for other in others
    )


def _without(text: str, echoes: Iterable[str]) -> str:
    """Takes each echo out, unless it is the end of a longer word, as the title "12" is in "part12"."""
    for echo in echoes:
        if echo in text:
            word_start = "(?<![A-Za-z0-9])" if echo[0].isalnum() else ""
            text = re.sub(word_start + re.escape(echo), " ", text)
    return text.strip()


def _has_lost_its_words(copies: _Copies, boilerplate: Words) -> bool:
    if not copies.new.text:
        return bool(copies.old.text)
    own = copies.old.words - boilerplate
    if own and len(own & copies.new_words) > len(own) / 2:
        return False
    if _plain(own):
        return len(_plain(own) & copies.new_words) <= len(_plain(own)) / 2
    # Only a title or numbers told this page from the others, so the rest of it must have changed too.
    if copies.old.title and copies.old.title == copies.new.title:
        return False
    before = _plain(copies.old.words)
    after = _plain(copies.new_words)
    return len(before & after) < len(before | after) / 2


def _last_word_of_teaser(copies: _Copies, boilerplate: Words) -> str | None:
    """The word after which the page has been cut off, or None if it has not.

    It has if it keeps its first own words, then lacks a run of a fifth of them, and most of the rest.
    """
    in_order = dict.fromkeys(tokenize(copies.old.text))
    own = [word for word in in_order if word not in boilerplate and not is_identifier(word)]
    kept_before = [0, *accumulate(word in copies.new_words for word in own)]
    run = max(len(own) // 5, MIN_TEASER_WORDS)
    for start in range(len(own) - run + 1):
        if own[start] not in copies.new_words and kept_before[start + run] - kept_before[start] <= run / 4:
            has_beginning = kept_before[start] >= max(MIN_TEASER_WORDS, start * 3 / 4)
            lacks_the_rest = kept_before[-1] - kept_before[start] <= (len(own) - start) / 2
            return own[start - 1] if has_beginning and lacks_the_rest else None
    return None


def _plain(words: Words) -> Words:
    """Leaves out numbers and request ids."""
    return frozenset(word for word in words if not is_identifier(word))


def _common_words(pages: Sequence[Words]) -> Words:
    """The words that are on over half of the pages, and on two at least."""
    counts = Counter(word for words in pages for word in words)
    return frozenset(word for word, count in counts.items() if count > max(len(pages) / 2, 1))


def _sample(entries: Sequence[Entry], most: int) -> Sequence[Entry]:
    return entries[:: len(entries) // most + 1]
