"""Reads RTF with anydoc, which would show hidden text, and leave out headers, footers and ruby."""

import re
from collections import defaultdict
from collections.abc import Iterator

from indexer.extract.dates import day_in
from indexer.extract.document import Document
from indexer.extract.files.contents import Asides, file_document, hiding_styles
from indexer.extract.files.converted import with_anydoc
from tse_common.markup.marks import plain

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_MARGIN = re.compile(rb"(header|footer)[lrf]?")
_PROPERTIES = (b"title", b"author", b"keywords", b"subject")
_CHARACTERS = (b"u", b"emdash", b"endash", b"bullet", b"lquote", b"rquote", b"ldblquote", b"rdblquote")
_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_NESTED = rb"(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+"  # A group's content, two groups deep.
_FONTS = re.compile(rb"\{\\fonttbl%s\}" % _NESTED)
_STYLESHEET = re.compile(rb"\{\\stylesheet%s\}" % _NESTED)
_STYLE = re.compile(rb"\{%s\}" % _NESTED)
_DROP_DOWN = re.compile(rb"\\ffres(\d{1,2})((?:[^{}]++|\{[^{}]*+\})*+)")  # The choice, and the entries.
_DEFAULT_CHOICE = 25  # Taken to be the first.
_REVISED = re.compile(rb"\\revtim\s*\\yr(\d{4})\s*\\mo(\d+)\s*\\dy(\d+)")
# The field that lays a reading over its base text.
_RUBY = re.compile(
    rb"\{\\\*\\fldinst[\s{]*EQ [^{}]*?\\\\up ?\d+\(([^(){}]*)\)[,;]([^(){}]*)\)[\s}]*\{\\fldrslt[\s{]*\}+"
)
# How LibreOffice saves a shape's text.
_WORD_ART = re.compile(rb"\{\\sp\s*\{\\sn gtextUNICODE\}\s*\{\\sv ([^{}]*)\}\s*\}")
# The words whose values decide whether text is shown: hidden, deleted, character style and paragraph style.
_FORMATS = (b"v", b"deleted", b"cs", b"s")


def read_rtf(body: bytes) -> Document:
    asides = Asides()
    parts: dict[bytes, bytearray] = defaultdict(bytearray)
    rewritten = _WORD_ART.sub(rb"{\\shptxt \1\\par}", _RUBY.sub(_as_ruby_group, body))
    for destination, token in _shown_tokens(rewritten):
        parts[destination] += token
    # Each font has a character set of its own.
    preamble = rb"{\rtf1\ansi" + b"".join(_CODE_PAGE.findall(body)[:1] + _FONTS.findall(body)[:1]) + b" "

    def converted(destination: bytes) -> str:
        return with_anydoc(preamble + parts[destination] + b"}", "rtf") if destination in parts else ""

    asides.margins += [converted(name) for name in list(parts) if _MARGIN.fullmatch(name)]
    for chosen, entries in _DROP_DOWN.findall(parts[b""]):
        choices = re.findall(rb"\\ffl ([^{}]*)", entries)[int(chosen) % _DEFAULT_CHOICE :]
        asides.margins += [with_anydoc(preamble + choice + b"}", "rtf") for choice in choices[:1]]
    asides.readings.append(converted(b"ruby"))
    # A property may come twice, the second time in Unicode.
    title, author, tags, subject = (plain(converted(name)).rpartition("\n")[2] for name in _PROPERTIES)
    revised = _REVISED.search(body)
    day = day_in(b"-".join(revised.groups()).decode()) if revised else ""
    return file_document(
        asides.sections(with_anydoc(bytes(parts[b""]), "rtf")), title, author, tags, subject, day
    )


def _as_ruby_group(field: re.Match[bytes]) -> bytes:
    unclosed = field[0].count(b"{") - field[0].count(b"}")
    return rb"{\*\fldinst}{\fldrslt " + field[2] + rb"{\ruby " + field[1] + b" }}" + b"}" * -unclosed


def _hiding_styles(body: bytes) -> set[int]:
    parents, hides = {}, {}
    for style in _STYLE.findall(b"".join(_STYLESHEET.findall(body)[:1]), 1):
        words = {word: int(number or 1) for word, number in _TOKEN.findall(style)}
        number = words.get(b"cs", words.get(b"s", 0))
        parents[number] = words.get(b"sbasedon", number)
        if b"v" in words:
            hides[number] = bool(words[b"v"])
    return hiding_styles(parents, hides)


def _shown_tokens(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each token but hidden or deleted text, with its destination: a margin, a property, or none."""
    hiding = _hiding_styles(body)
    destination = b""
    formats: dict[bytes, int] = {}
    outer = []  # Those two for each enclosing group.
    at = 0
    while token := _TOKEN.match(body, at):
        at = token.end()
        written = token[0]
        word, number = token.groups(b"")
        if written == b"{":
            outer.append((destination, formats.copy()))
        elif written == b"}" and outer:
            destination, formats = outer.pop()
        elif word == b"shptxt":  # Or a text box would be glued to the word before it.
            written = rb"\shptxt\par "
        elif word == b"bin":
            at += max(int(number or 0), 0)
            written = b""
        elif word in (*_PROPERTIES, b"ruby") or _MARGIN.fullmatch(word):
            destination, written = word, rb"\par "
        elif word in _FORMATS:
            formats[word] = int(number or 1)
        elif word == b"plain":
            formats = {name: value for name, value in formats.items() if name == b"s"}
        elif word == b"pard":
            formats.pop(b"s", None)
        elif word in _CHARACTERS or (not word and written not in (rb"\*", b"}")):
            by_style = formats.get(b"cs") in hiding or formats.get(b"s", 0) in hiding
            written = b"{}" if formats.get(b"deleted") or formats.get(b"v", by_style) else written
        yield destination, written
