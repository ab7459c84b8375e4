"""Compares the old and the new copy of one page.

A page's own words are those that are not the site's boilerplate, so a new theme takes none away. An echo
is a stand-in's mention of the page that was asked for: its URL, its path or its old title.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import accumulate
from urllib.parse import quote, unquote

from tse_common.pages import Page
from tse_common.urls import split
from tse_scrapy.updates import notices
from tse_scrapy.updates.notices import MAX_NOTICE_WORDS, Notice
from tse_scrapy.updates.page_text import PageText, Words, page_text, tokenize, without_ids, words_in

MAX_ECHO = 12  # The words by which two copies of one stand-in may differ.
MAX_LONE_WORDS = 40  # The new words of a notice that no other page shares.
MIN_TEASER_WORDS = 4  # A page with fewer words of its own has no beginning and end to tell apart.


class PageDiff:
    def __init__(self, old: Page, new: Page, boilerplate: Callable[[], Words]) -> None:
        """`boilerplate` is called only if it is needed, as it reads many pages."""
        self.old = page_text(old)
        self.new = page_text(new)
        self._boilerplate = boilerplate
        self._has_new_title = self.new.title != self.old.title
        self._asks_for_password = notices.has_password_field(new) and not notices.has_password_field(old)
        self._path = path = split(old.url)[3]
        names = (old.url, quote(old.url, safe=""), path, unquote(path), quote(path, safe=""), self.old.title)
        self._echoes = [name for name in names if len(name) > 1]

    @cached_property
    def new_words(self) -> Words:
        """The new copy's words, apart from the echoes that the old copy lacked."""
        return words_in(_without(self.new.text, [echo for echo in self._echoes if echo not in self.old.text]))

    @cached_property
    def message(self) -> PageText:
        """The new copy without its echoes. It is the same for pages with the same stand-in."""
        return PageText(_without(self.new.title, self._echoes), _without(self.new.text, self._echoes))

    @cached_property
    def notice(self) -> Notice | None:
        return notices.new_notice(self.old, self.new) or (Notice.LOGIN if self._asks_for_password else None)

    @property
    def _added_words(self) -> Words:
        return without_ids(self.new_words - self.old.words)

    def has_lost_its_words(self) -> bool:
        if not self.new.text:
            return bool(self.old.text)
        own = self.old.words - self._boilerplate()
        if own and len(own & self.new_words) > len(own) / 2:
            return False
        if plain := without_ids(own):
            return len(plain & self.new_words) <= len(plain) / 2
        # Only a title or numbers set this page apart, so the rest of it must have changed too.
        if self.old.title and not self._has_new_title:
            return False
        before, after = without_ids(self.old.words), without_ids(self.new_words)
        return len(before & after) < len(before | after) / 2

    def is_near_duplicate(self, others: list[PageText]) -> bool:
        """Whether the new copy differs from one of the others by few words, relative to its lengths."""
        message = self.message
        # A number counts if the page had it before. Any other may be a date or a request id.
        known = self.old.words | words_in(f"{self.old.title} {self._path}")
        words = without_ids(message.words) | (message.words & known)
        allowed = min(MAX_ECHO, len(words) // 6, len(self.old.words - self._boilerplate()) // 4)
        # Pages that have given up their titles for the same new one may differ more.
        shared_title = message.title if self._has_new_title else ""
        allowed_under_one_title = min(MAX_ECHO, len(words) // 3) if shared_title else allowed
        return any(
            len(words - other.words) <= (allowed_under_one_title if other.title == shared_title else allowed)
            for other in others
        )

    def is_lone_notice(self) -> bool:
        """Whether a page that no other resembles is a notice. It may be an edit, so it must be explicit."""
        length = len(self.new.words - self._boilerplate())
        if self._asks_for_password:
            return length <= MAX_NOTICE_WORDS
        is_explicit = notices.is_explicit if self._has_new_title else notices.demands_more
        return length <= MAX_LONE_WORDS and is_explicit(self.old, self.new)

    def ending_after_cut(self) -> Words | None:
        """The words that the new copy adds where the old one is cut off, or None if it is not.

        It is if its first own words are kept, then a run of a fifth of them is missing, and most of the rest.
        """
        own_words = without_ids(self.old.words - self._boilerplate())
        own = [word for word in dict.fromkeys(tokenize(self.old.text)) if word in own_words]
        kept_before = [0, *accumulate(word in self.new_words for word in own)]
        run = max(len(own) // 5, MIN_TEASER_WORDS)
        for start in range(len(own) - run + 1):
            if own[start] not in self.new_words and kept_before[start + run] - kept_before[start] <= run / 4:
                has_beginning = kept_before[start] >= max(MIN_TEASER_WORDS, start * 3 / 4)
                lacks_the_rest = kept_before[-1] - kept_before[start] <= (len(own) - start) / 2
                if not (has_beginning and lacks_the_rest):
                    break
                return self._added_words & words_in(self.new.text.lower().partition(own[start - 1])[2])
        return None

    def is_teaser(self, ending: Words, other_endings: list[Words]) -> bool:
        """Tells a paywall's teaser from a shortened page: it adds a notice, or ends as another does."""
        # One word may differ, as a teaser may stop within a word.
        differing = min((len(ending - other) for other in other_endings), default=len(ending))
        is_shared = differing <= 1 and differing < len(ending) / 2
        is_notice = self.notice not in (None, Notice.NOT_FOUND)
        ends_in_login = self.notice is Notice.LOGIN and 0 < len(ending) <= MAX_ECHO
        if ends_in_login or (is_notice and notices.is_explicit(self.old, self.new)):
            return is_shared or len(self._added_words) <= MAX_LONE_WORDS
        return is_shared and (is_notice or self.has_lost_its_words()) and len(ending) <= MAX_NOTICE_WORDS


def _without(text: str, echoes: Iterable[str]) -> str:
    """Takes each echo out, unless it is the end of a longer word, as the title "12" is in "part12"."""
    for echo in echoes:
        if echo in text:
            word_start = "(?<![A-Za-z0-9])" if echo[0].isalnum() else ""
            text = re.sub(word_start + re.escape(echo), " ", text)
    return text.strip()
