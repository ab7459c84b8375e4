"""RSS and Atom feeds, which are kept for the audio that they enclose."""

import io
import re
import sys
from collections.abc import Iterator
from html import unescape
from typing import Any

import feedparser
from w3lib.html import remove_tags

from tse_common.kinds.audio import Track, is_audio
from tse_common.kinds.decoding import text_of
from tse_common.pages import DamagedPageError, Page
from tse_common.urls import resolve

MAX_FEED_TAGS = 500_000
_FEED_ELEMENT = re.compile(r"<(\w{1,20}:)?(rss|feed|RDF)\b")
# The owner is a podcast's technical contact, whom feedparser would take for its author.
_OWNER = re.compile(r"<(\w{1,20}:owner)\s*>.{0,2000}?</\1\s*>", re.DOTALL)
_CHARACTER_REFERENCES = re.compile(r"(?:&#(?:[xX][0-9a-fA-F]+|[0-9]+);)+")


def enclosures(page: Page) -> Iterator[Track]:
    """The audio in a feed. The entry gives the title and artist, and the feed is the album."""
    xml = text_of(page)
    if "enclosure" not in xml or not (parsed := _parse(xml, page.url)):
        return
    for entry in parsed.entries:
        for enclosure in entry.get("enclosures", ()):
            url = enclosure.get("href") and resolve(page.url, enclosure["href"])
            if url and is_audio(url, enclosure.get("type", "")):
                yield Track(url, _title(entry), _author(entry) or _author(parsed.feed), _title(parsed.feed))
                break  # Any further enclosure is the same recording in another format.


def entry_dates(page: Page) -> dict[str, str]:
    """The date of each entry as the feed writes it, by the URLs of its page and its enclosures."""
    parsed = _parse(text_of(page), page.url)
    dates: dict[str, str] = {}
    for entry in parsed.entries if parsed else ():
        date = entry.get("published") or entry.get("updated")
        hrefs = [entry.get("link"), *(enclosure.get("href") for enclosure in entry.get("enclosures", ()))]
        dates |= {url: date for href in hrefs if date and href and (url := resolve(page.url, href))}
    return dates


def _parse(xml: str, url: str) -> Any:
    """feedparser's result, or None for XML that is no feed."""
    # Feeds share their media types with all other XML, which the parser would be slow to turn down.
    if not _FEED_ELEMENT.search(xml):
        return None
    if xml.count("<") > MAX_FEED_TAGS:
        raise DamagedPageError(f"the feed has more than {MAX_FEED_TAGS:,} tags")
    xml = _CHARACTER_REFERENCES.sub(_valid_references, _OWNER.sub("", xml))
    return feedparser.parse(
        io.BytesIO(xml.encode()),  # Plain bytes would first be tried as the name of a file.
        response_headers={"content-type": "application/xml; charset=utf-8", "content-location": url},
        sanitize_html=False,
        resolve_relative_uris=False,
    )


def _valid_references(run: re.Match[str]) -> str:
    """Rewrites character references that would crash feedparser.

    Two halves of a UTF-16 pair become their character. Any other number that is none becomes U+FFFD.
    """
    text = "".join(map(_character, re.findall(r"&#([xX]?)0*(\w+);", run[0])))
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(f"&#{ord(character)};" for character in text)


def _character(reference: tuple[str, str]) -> str:
    hexadecimal, digits = reference
    code = int(digits[:8], 16 if hexadecimal else 10)
    return chr(code) if 0 < code <= sys.maxunicode else "\ufffd"


def _title(element: Any) -> str:
    title: str = element.get("title", "")
    is_markup = "html" in element.get("title_detail", {}).get("type", "")
    return unescape(remove_tags(title)) if is_markup else title


def _author(element: Any) -> str:
    """The author's name. One that comes with an address, as a managingEditor's does, is a last resort."""
    named = [author for author in element.get("authors", ()) if author.get("name")]
    return str(min(named, key=lambda author: "email" in author)["name"]) if named else ""
