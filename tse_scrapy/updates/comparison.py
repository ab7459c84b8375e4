"""Tells pages that have changed from pages that a stand-in has replaced, such as a login form.

A page's own words are those that few other pages have, so a theme does not count. A page is replaced if
it has lost its own words, and now reads like another such page or has no text. A new theme takes no page's
own words away, and rewritten pages differ from each other.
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
from tse_scrapy.fetch.links import says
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
from tse_scrapy.updates.wording import Wording, is_identifier, wording_of, words_in, words_in_order

SAMPLE = 200  # The pages that are read to learn which words are common.
UNCHANGED_SAMPLE = 12  # Of the other pages, so that the theme is known when few have changed.
PEERS = 32  # The pages that each page which has lost its words is compared with.
MAX_ECHO = 12  # The words that a stand-in may have of its own, as when it names the page that it hides.
MAX_LONE_WORDS = 40  # The new words of a notice that no other page shares.
FEWEST_CUT_WORDS = 4  # A page with fewer words of its own has no beginning and end to tell apart.

Words = frozenset[str]


@dataclass(frozen=True)
class Change:
    """How a page's new copy differs from its old one. With nothing set, it is an ordinary edit."""

    noindex: bool = False  # It says noindex, and did not before.
    lost_its_words: bool = False
    is_alike: bool = False  # It has also no text, or reads like another such page.
    is_cut: bool = False  # It has only its beginning, and a notice in place of the rest.
    notice: Notice | None = None  # What it says in place of its text.

    @property
    def is_lost(self) -> bool:
        return self.is_alike or self.is_cut or self.notice is not None

    @property
    def may_be_a_stand_in(self) -> bool:
        return self.lost_its_words and not (self.notice or self.noindex)


@dataclass(frozen=True)
class _Copies:
    """The old and the new copy of one page."""

    old: Wording
    new: Wording
    path: str
    echoes: tuple[str, ...]  # The ways in which a stand-in may name the page that was asked for.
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
    def message(self) -> Wording:
        """What the new copy says without any echo. It is the same for pages with the same stand-in."""
        return Wording(_without(self.new.title, self.echoes), _without(self.new.text, self.echoes))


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
            if not copies.old.words <= copies.new_words:  # Which spares most small edits the theme.
                self._old_digests[entry] = copies.old.digest
                if last := _last_word_of_teaser(copies, self._theme):
                    cut[entry] = copies.added_words & words_in(copies.new.text.lower().partition(last)[2])
                elif _has_lost_its_words(copies, self._theme):
                    lost.append(entry)
        self._compare_with_each_other(lost, [wording_of(page) for page in suspects])
        self._compare_endings(cut)
        alike = [entry for entry in lost if self.changes[entry].is_alike]
        self._stand_ins = [self._read(entry).new.words for entry in _sample(alike, PEERS)]
        if len(alike) > len(lost) / 2:
            self._compare_with_stand_ins(set(lost) - set(alike))

    @cached_property
    def _theme(self) -> Words:
        changed = [wording_of(self._pages.read(entry)).words for entry in _sample([*self._shown], SAMPLE)]
        others = [wording_of(page).words for page in self._pages.sample(UNCHANGED_SAMPLE)]
        return _common_words(changed) | _common_words(others)

    def is_stand_in(self, page: Page) -> bool:
        """Whether a page with no old copy reads like one of those that replaced others."""
        if not self._stand_ins:
            return False
        words = _plain(wording_of(page).words)
        return any(len(words - other) <= min(MAX_ECHO, len(words) // 10) for other in self._stand_ins)

    def _compare_with_each_other(self, lost: list[Entry], suspects: list[Wording]) -> None:
        peers = {self._old_digests[entry]: self._read(entry).message for entry in _sample(lost, PEERS)}
        for entry in lost:
            copies = self._read(entry)
            others = [peer for digest, peer in peers.items() if digest != copies.old.digest]
            others += [suspect for suspect in suspects if suspect != copies.old]
            is_alike = not copies.new.text or _reads_like_one_of(others, copies, self._theme)
            notice = copies.notice if is_alike or _is_lone_notice(copies, self._theme) else None
            self.changes[entry] = Change(copies.noindex, True, is_alike, notice=notice)

    def _compare_endings(self, cut: dict[Entry, Words]) -> None:
        """Tells a paywall from a page that was shortened: it adds a notice, or ends as another does."""
        peers = _sample([*cut], PEERS)
        for entry, ending in cut.items():
            copies = self._read(entry)
            others = [cut[peer] for peer in peers if peer != entry]
            # One word may differ, as a teaser may stop within a word.
            differing = min((len(ending - other) for other in others), default=len(ending))
            is_shared = differing <= 1 and differing < len(ending) / 2
            lost_its_words = _has_lost_its_words(copies, self._theme)
            is_notice = copies.notice not in (None, Notice.NOT_FOUND)
            ends_in_login = copies.notice is Notice.LOGIN and 0 < len(ending) <= MAX_ECHO
            if ends_in_login or (is_notice and is_explicit(copies.old, copies.new)):
                is_cut = is_shared or len(copies.added_words) <= MAX_LONE_WORDS
            else:
                is_cut = is_shared and (is_notice or lost_its_words) and len(ending) <= MAX_NOTICE_WORDS
            self.changes[entry] = Change(copies.noindex, lost_its_words, is_cut=is_cut)

    def _compare_with_stand_ins(self, lost: set[Entry]) -> None:
        """Finds the stand-ins whose random token happened to look like a word."""
        notice = _plain(_common_words(self._stand_ins)) - self._theme
        for entry in lost if notice else ():
            copies = self._read(entry)
            words = _plain(copies.new.words) - self._theme
            if notice <= words and len(words - notice) <= MAX_ECHO:
                self.changes[entry] = replace(self.changes[entry], is_alike=True, notice=copies.notice)

    def _read(self, entry: Entry) -> _Copies:
        old_page, new_page = self._pages.read(entry), self._pages.read_latest(self._shown[entry])
        old = wording_of(old_page)
        url = old_page.url
        path = split(url)[3]
        names = (url, quote(url, safe=""), path, unquote(path), quote(path, safe=""), old.title)
        echoes = tuple(name for name in names if len(name) > 1)
        noindex = says(new_page, "noindex") and not says(old_page, "noindex")
        asks_for_password = has_password_field(new_page) and not has_password_field(old_page)
        return _Copies(old, wording_of(new_page), path, echoes, noindex, asks_for_password)


def _is_lone_notice(copies: _Copies, theme: Words) -> bool:
    """One page alone may have been rewritten, so its words count only if they are few and explicit."""
    length = len(copies.new.words - theme)
    if copies.asks_for_password:
        return length <= MAX_NOTICE_WORDS
    says_so = is_explicit if copies.has_new_title else demands_more
    return length <= MAX_LONE_WORDS and says_so(copies.old, copies.new)


def _reads_like_one_of(others: list[Wording], copies: _Copies, theme: Words) -> bool:
    """Whether the words that the new copy alone has are few, beside both its length and what it had."""
    message = copies.message
    # A number counts if the page had it before. Any other may be a date or a request id.
    known = copies.old.words | words_in(f"{copies.old.title} {copies.path}")
    words = _plain(message.words) | (message.words & known)
    allowed = min(MAX_ECHO, len(words) // 6, len(copies.old.words - theme) // 4)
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


def _has_lost_its_words(copies: _Copies, theme: Words) -> bool:
    if not copies.new.text:
        return bool(copies.old.text)
    own = copies.old.words - theme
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


def _last_word_of_teaser(copies: _Copies, theme: Words) -> str | None:
    """None unless the page has kept its first own words, then lost a fifth in a run, and most of the rest."""
    own = [word for word in words_in_order(copies.old.text) if word not in theme and not is_identifier(word)]
    kept_before = [0, *accumulate(word in copies.new_words for word in own)]
    run = max(len(own) // 5, FEWEST_CUT_WORDS)
    for start in range(len(own) - run + 1):
        if own[start] not in copies.new_words and kept_before[start + run] - kept_before[start] <= run / 4:
            has_beginning = kept_before[start] >= max(FEWEST_CUT_WORDS, start * 3 / 4)
            lacks_the_rest = kept_before[-1] - kept_before[start] <= (len(own) - start) / 2
            return own[start - 1] if has_beginning and lacks_the_rest else None
    return None


def _plain(words: Words) -> Words:
    return frozenset(word for word in words if not is_identifier(word))


def _common_words(pages: Sequence[Words]) -> Words:
    """The words that are on over half of the pages, and on two at least."""
    counts = Counter(word for words in pages for word in words)
    return frozenset(word for word, count in counts.items() if count > max(len(pages) / 2, 1))


def _sample(entries: Sequence[Entry], most: int) -> Sequence[Entry]:
    return entries[:: len(entries) // most + 1]
