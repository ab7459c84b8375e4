"""Recognises login forms, and notices of an outage or a removal, by their wording."""

import re
from enum import Enum

from tse_common import notices
from tse_common.kinds.decoding import text_of
from tse_common.pages import Page
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.updates.page_text import PageText, page_text

MAX_NOTICE_WORDS = 80  # Different words, apart from boilerplate. A longer text may be an article.
MAX_WORDS_BESIDE_FORM = 12

# A part of a title that has nothing but a topic, as in "Scheduled maintenance | Example".
_BARE_TITLE = rf"""
    (?: ^ | [-–—|:·»] \  ) (?: (?: site | website | system | scheduled | planned | under | please ) \  )*
    (?: {notices.TOPICS} ) (?: \ (?: required | mode | area ) )? (?: \W*$ | : | \ [-–—|·»] )
"""
_PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]*?\btype\s*=\s*["']?password""", re.IGNORECASE)
_FORM = re.compile(rb"<form\b(?:[^<]++|<(?!/form))*+", re.IGNORECASE)
_HEADING = re.compile(r"<h[12]\b[^<>]*>((?:[^<]++|<(?!/h))*+)", re.IGNORECASE)


class Notice(Enum):
    """What a page may say in place of its content. Of several, the first counts."""

    UNAVAILABLE = notices.UNAVAILABLE
    DENIED = notices.DENIED
    NOT_FOUND = f"{notices.NOT_FOUND} | {notices.REMOVED}"
    LOGIN = notices.LOGIN


def _count(pattern: str, text: str) -> int:
    """The patterns are long, so each is compiled only at its first use."""
    return len(re.findall(pattern, text.lower(), re.VERBOSE))


def new_notice(old: PageText, new: PageText) -> Notice | None:
    """The notice whose phrases the new copy has more of. So a theme's link "Log in" does not count."""
    before, after = (f"{each.title} {each.text}" for each in (old, new))
    return next((each for each in Notice if _count(each.value, after) > _count(each.value, before)), None)


def is_explicit(old: PageText, new: PageText) -> bool:
    """Whether the new copy's notice is more than a topic that an ordinary page may have."""
    has_bare_title = _count(_BARE_TITLE, new.title) and not _count(_BARE_TITLE, old.title)
    has_phrase = demands_more(old, new) or new_notice(_without_topics(old), _without_topics(new))
    return bool(has_bare_title or has_phrase)


def demands_more(old: PageText, new: PageText) -> bool:
    """Whether the new copy alone says a thing such as "Sign in to continue" or "Down for maintenance"."""
    return _count(notices.DEMANDS, new.text) > _count(notices.DEMANDS, old.text)


def _without_topics(page: PageText) -> PageText:
    topics = re.compile(notices.TOPICS, re.VERBOSE)
    return PageText(topics.sub("", page.title.lower()), topics.sub("", page.text.lower()))


def has_password_field(page: Page) -> bool:
    return bool(_PASSWORD_FIELD.search(page.body))


def is_login_page(page: Page) -> bool:
    """Whether a page only asks for a login, or denies access. An article beside a login box does more."""
    text = page_text(page)
    headline = " ".join([text.title, *_HEADING.findall(text_of(page))[:3]])
    says_so = bool(_count(notices.LOGIN, headline) or _count(notices.DENIED, headline))
    if not has_password_field(page):
        return says_so and len(text.words) <= MAX_WORDS_BESIDE_FORM
    beside_form = page_text(Page(page.url, _FORM.sub(b"", page.body), page.facts))
    return says_so or len(beside_form.words) <= MAX_WORDS_BESIDE_FORM


def is_account_page(page: Page) -> bool:
    """Whether a page is one that a closed site shows to all, such as the form for a forgotten password."""
    text = page_text(page)
    is_short = len(text.words) <= MAX_NOTICE_WORDS
    is_about_accounts = is_short and _count(notices.LOGIN, f"{text.title} {page.url}") > 0
    return is_about_accounts or is_login_page(page) or has_directive(page, "noindex")
