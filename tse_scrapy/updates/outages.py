"""Tells pages that have changed from pages that a stand-in has replaced, such as a login form.

A page's own words are those that few other pages have, so a theme does not count. A page is replaced if
it has lost its own words, and now reads like another such page or has no text. A new theme takes no page's
own words away, and rewritten pages differ from each other.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

from tse_common.pages import Page
from tse_common.urls import split
from tse_scrapy.fetch.links import says
from tse_scrapy.updates.wording import Wording, is_identifier, wording_of, words_in

SAMPLE = 200  # The pages that are read to learn which words are common.
PEERS = 32  # The pages that each page which has lost its words is compared with.
MAX_ECHO = 12  # The words that a stand-in may have of its own, as when it names the page that it hides.

Key = TypeVar("Key")
Words = frozenset[str]


class Change(Enum):
    EDITED = auto()
    SHRUNK = auto()  # It has lost its own words, and is shorter. It may be a stand-in, with too few like it.
    REPLACED = auto()
    NOINDEX = auto()  # It says noindex, and did not before.


@dataclass(frozen=True)
class _Copies:
    """The old and the new copy of one page."""

    old: Wording
    new: Wording
    path: str
    echoes: tuple[str, ...]  # The ways in which a stand-in may name the page that was asked for.
    hidden: bool  # Whether only the new copy says noindex.

    @cached_property
    def new_words(self) -> Words:
        """The new copy's words, apart from the echoes that the old copy lacked."""
        return words_in(_without(self.new.text, [echo for echo in self.echoes if echo not in self.old.text]))

    @cached_property
    def message(self) -> Wording:
        """What the new copy says without any echo. It is the same for pages with the same stand-in."""
        return Wording(_without(self.new.title, self.echoes), _without(self.new.text, self.echoes))


class Comparison(Generic[Key]):
    """Compares the old and new copies of many pages. Few are in memory at a time."""

    def __init__(self, keys: Sequence[Key], load: Callable[[Key], tuple[Page, Page]]) -> None:
        """`load` returns the old and the new copy of a page."""
        self._load = load
        self._theme = _common_words([wording_of(load(key)[0]).words for key in _sample(keys, SAMPLE)])
        self.changes: dict[Key, Change] = {}
        self.old_digests: dict[Key, int] = {}
        lost = []
        for key in keys:
            copies = self._read(key)
            self.changes[key] = Change.NOINDEX if copies.hidden else Change.EDITED
            self.old_digests[key] = copies.old.digest
            if _has_lost_its_words(copies, self._theme):
                lost.append(key)
        self._compare_with_each_other(lost)
        replaced = [key for key in lost if self.changes[key] is Change.REPLACED]
        self._stand_ins = [self._read(key).new.words for key in _sample(replaced, PEERS)]
        if len(replaced) > len(lost) / 2:
            self._compare_with_stand_ins(set(lost) - set(replaced))

    def is_stand_in(self, page: Page) -> bool:
        """Whether a page with no old copy reads like one of those that replaced others."""
        if not self._stand_ins:
            return False
        words = _plain(wording_of(page).words)
        return any(len(words - other) <= min(MAX_ECHO, len(words) // 10) for other in self._stand_ins)

    def _compare_with_each_other(self, lost: list[Key]) -> None:
        peers = {self.old_digests[key]: self._read(key).message for key in _sample(lost, PEERS)}
        for key in lost:
            copies = self._read(key)
            others = [peer for digest, peer in peers.items() if digest != copies.old.digest]
            if not copies.new.text or _reads_like_one_of(others, copies, self._theme):
                self.changes[key] = Change.REPLACED
            elif len(copies.new.words) < len(copies.old.words) and not copies.hidden:
                self.changes[key] = Change.SHRUNK

    def _compare_with_stand_ins(self, lost: set[Key]) -> None:
        """Finds the stand-ins whose random token happened to look like a word."""
        notice = _plain(_common_words(self._stand_ins)) - self._theme
        for key in lost if notice else ():
            words = _plain(self._read(key).new.words) - self._theme
            if notice <= words and len(words - notice) <= MAX_ECHO:
                self.changes[key] = Change.REPLACED

    def _read(self, key: Key) -> _Copies:
        old_page, new_page = self._load(key)
        old = wording_of(old_page)
        url = old_page.url
        path = split(url)[3]
        names = (url, quote(url, safe=""), path, unquote(path), quote(path, safe=""), old.title)
        echoes = tuple(name for name in names if len(name) > 1)
        is_hidden = says(new_page, "noindex")
        return _Copies(old, wording_of(new_page), path, echoes, is_hidden and not says(old_page, "noindex"))


def _reads_like_one_of(others: list[Wording], copies: _Copies, theme: Words) -> bool:
    """Whether the words that the new copy alone has are few, beside both its length and what it had."""
    message = copies.message
    # A number counts if the page had it before. Any other may be a date or a request id.
    known = copies.old.words | words_in(f"{copies.old.title} {copies.path}")
    words = _plain(message.words) | (message.words & known)
    allowed = min(MAX_ECHO, len(words) // 6, len(copies.old.words - theme) // 4)
    # Pages that have given up their titles for the same new one may differ more.
    shared_title = message.title if copies.new.title != copies.old.title else ""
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


def _plain(words: Words) -> Words:
    return frozenset(word for word in words if not is_identifier(word))


def _common_words(pages: Sequence[Words]) -> Words:
    """The words that are on over half of the pages, and on two at least."""
    counts = Counter(word for words in pages for word in words)
    return frozenset(word for word, count in counts.items() if count > max(len(pages) / 2, 1))


def _sample(keys: Sequence[Key], most: int) -> Sequence[Key]:
    return keys[:: len(keys) // most + 1]
