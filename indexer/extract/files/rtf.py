"""Reads RTF with anydoc, which would show hidden text, and leave out headers, footers and ruby."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from indexer.extract.dates import day_in
from indexer.extract.files.contents import Asides, Properties
from indexer.extract.files.converted import with_anydoc
from tse_common.markup.marks import plain

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_MARGIN = re.compile(rb"(header|footer)[lrf]?")
_PROPERTIES = (b"title", b"author", b"keywords", b"subject")
_CHARACTERS = (b"u", b"emdash", b"endash", b"bullet", b"lquote", b"rquote", b"ldblquote", b"rdblquote")
_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_FONTS = re.compile(rb"\{\\fonttbl(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}")
_DROP_DOWN = re.compile(rb"\\ffres(\d{1,2})((?:[^{}]++|\{[^{}]*+\})*+)")  # The choice, and the entries.
_DEFAULT_CHOICE = 25  # Taken to be the first.
_REVISED = re.compile(rb"\\revtim\s*\\yr(\d{4})\s*\\mo(\d+)\s*\\dy(\d+)")
# The field that lays a reading over its base text.
_RUBY = re.compile(
    rb"\{\\\*\\fldinst[\s{]*EQ [^{}]*?\\\\up ?\d+\(([^(){}]*)\)[,;]([^(){}]*)\)[\s}]*\{\\fldrslt[\s{]*\}+"
)
_WORD_ART = re.compile(
    rb"\{\\sp\s*\{\\sn gtextUNICODE\}\s*\{\\sv ([^{}]*)\}\s*\}"
)  # So LibreOffice saves a shape's text.


class _Group(NamedTuple):
    destination: bytes = b""  # The word that makes it a margin or a property.
    is_hidden: bool = False
    is_deleted: bool = False


def read(body: bytes, asides: Asides) -> tuple[str, Properties]:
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
    return with_anydoc(bytes(parts[b""]), "rtf"), Properties(title, "", day, [author], tags, subject)


def _as_ruby_group(field: re.Match[bytes]) -> bytes:
    unclosed = field[0].count(b"{") - field[0].count(b"}")
    return rb"{\*\fldinst}{\fldrslt " + field[2] + rb"{\ruby " + field[1] + b" }}" + b"}" * -unclosed


def _shown_tokens(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each token but hidden or deleted text, after the destination that it belongs to."""
    groups = [_Group()]
    at = 0
    while token := _TOKEN.match(body, at):
        at = token.end()
        word, number = token.groups(b"")
        group = groups[-1]
        if token[0] == b"{":
            groups.append(group)
            yield group.destination, b"{"
        elif token[0] == b"}":
            del groups[max(len(groups) - 1, 1) :]
            yield groups[-1].destination, b"}"
        elif word == b"shptxt":  # Or a text box would be glued to the word before it.
            yield group.destination, rb"\shptxt\par "
        elif word == b"bin":
            at += max(int(number or 0), 0)
        elif word in (*_PROPERTIES, b"ruby") or _MARGIN.fullmatch(word):
            groups[-1] = group._replace(destination=word)
            yield word, rb"\par "
        else:
            if word == b"plain":
                groups[-1] = _Group(group.destination)
            elif word == b"v":
                groups[-1] = group._replace(is_hidden=number != b"0")
            elif word == b"deleted":
                groups[-1] = group._replace(is_deleted=number != b"0")
            is_text = word in _CHARACTERS or (not word and token[0] != rb"\*")
            is_unseen = is_text and (group.is_hidden or group.is_deleted)
            yield group.destination, b"{}" if is_unseen else token[0]
