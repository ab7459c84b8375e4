"""A quick, rough extraction of a page's text. It serves to compare copies, and never reaches the index."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from html import unescape

from tse_common.kinds.decoding import text_of
from tse_common.pages import Page
from tse_scrapy.fetch.links import kind_name

_SNIFFED_BYTES = 2048
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\f\r\x1b"})
_FILE_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b")
_MARKUP_KINDS = ("html", "feed")
_TEXT_KINDS = (*_MARKUP_KINDS, "gemtext", "text", "markdown", "csv")

_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)", re.IGNORECASE)
# An element whose text is not shown, a comment, or a tag. The first two may run to the end of the page.
_MARKUP = re.compile(
    r"<(script|style|title)\b(?:[^<]++|<(?!/\1))*+|<!--(?:[^-]++|-(?!->))*+(?:-->)?|<[^<>]*+>", re.IGNORECASE
)
# A time of day or a UUID, which may differ in every response.
_VOLATILE = re.compile(r"\b(?:[0-9]{1,2}(?::[0-9]{2}){1,2}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")
# Chinese and Japanese have no spaces, so a run of their characters ends where a number begins.
# It is slow to compile, so that is left to its first use.
_WORD = r"[\u3040-\u9fff]+|[^\W\u3040-\u9fff]+"
# An ASCII word with a digit, unless it is a name and then a number, and cannot be hexadecimal.
_ID = re.compile(r"(?!(?![0-9a-f]+$)[a-z_]+[0-9]+$)[a-z_]*[0-9][a-z_0-9]*")

Words = frozenset[str]


@dataclass(frozen=True)
class PageText:
    title: str
    text: str  # Without the title. For a file that is not text, one word: a hash of its bytes.

    @cached_property
    def words(self) -> Words:
        return words_in(self.text)

    @property
    def digest(self) -> int:
        """Equal for pages with the same title and the same words, in whatever order."""
        return hash((self.title, self.words))


def page_text(page: Page) -> PageText:
    kind = kind_name(page)
    if kind not in _TEXT_KINDS:
        number = int.from_bytes(hashlib.blake2b(page.body, digest_size=8).digest())
        return PageText("", f"file{number}" if page.body else "")
    text = text_of(page)
    if kind not in _MARKUP_KINDS:
        return PageText("", _one_line(text))
    title = _TITLE.search(text)
    return PageText(
        _one_line(unescape(title[1])) if title else "", _one_line(unescape(_MARKUP.sub(" ", text)))
    )


def words_in(text: str) -> Words:
    return frozenset(tokenize(text))


def tokenize(text: str) -> list[str]:
    return re.findall(_WORD, _VOLATILE.sub(" ", text.lower()))


def without_ids(words: Words) -> Words:
    """Leaves out numbers, parts of times, and tokens such as request ids. "mp3" stays."""
    return frozenset(word for word in words if not _ID.fullmatch(word))


def is_binary(page: Page) -> bool:
    """Whether a page claims to be text, but begins as a file of another kind does, or with control bytes."""
    head = page.body[:_SNIFFED_BYTES]
    is_utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in page.facts.content_type.lower()
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    looks_binary = head.startswith(_FILE_SIGNATURES) or (controls > len(head) / 25 and not is_utf16)
    return looks_binary and kind_name(page) in _TEXT_KINDS


def _one_line(text: str) -> str:
    return " ".join(text.split())
