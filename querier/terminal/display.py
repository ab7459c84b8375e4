"""An answer as text for a terminal. Click takes the colours out when the output is not one."""

import re
import shutil
import textwrap
from collections.abc import Sequence

import click

from querier.results.answer import Answer, Hit, Marks, SectionHit, Variant
from tse_common.terminal import counted, printable

MAX_WIDTH = 110
_INDENT = "    "
_MAX_HEADINGS = 3  # Of a trail.
_MAX_HEADING_LENGTH = 60
_MAX_VALUES = 15  # Of a field or a facet.
_UNMARKED_TYPES = ("html", "gemtext", "audio")  # A hit says when it is of another type.
# These delimit highlighted text while it is wrapped. `printable` leaves none in crawled text.
_MARK_START, _MARK_END = "\x02", "\x03"


def show(answer: Answer, offset: int = 0, *, as_typed: str) -> None:
    """`as_typed` tells the user how to turn off a correction, such as "add --as-typed"."""
    lines = [] if offset else _summary(answer, as_typed)
    for number, hit in enumerate(answer.hits, offset + 1):
        lines += ["", *_hit(f"{number}.", hit)]
    if answer.near:
        lines += ["", click.style("Closest pages, which lack some of the words:", bold=True)]
    for hit in answer.near:
        lines += ["", *_hit("~", hit)]
    click.echo("\n".join(lines) + "\n")


def _summary(answer: Answer, as_typed: str) -> list[str]:
    lines = []
    if answer.corrected:
        lines.append(
            f"Showing results for {_bold(answer.corrected)}. For just {_bold(answer.query)}, {as_typed}."
        )
    found = counted(answer.total, "result") if answer.total else "No results"
    lines.append(f"{found} for {_bold(answer.corrected or answer.query)} ({answer.took_ms:.0f} ms)")
    if answer.excluded:
        lines.append(f"Leaving out the pages with {' or '.join(map(_bold, answer.excluded))}.")
    if answer.unknown:
        lines.append(f"No page has {' or '.join(map(_bold, answer.unknown))}.")
    if answer.suggestion:
        lines.append(f"Did you mean {_bold(answer.suggestion)}?")
    for name, counts in (answer.facets or {}).items():
        if counts:
            lines += _dim(
                f"{name}: {_list_some([f'{value} ({count:,})' for value, count in counts.items()])}"
            )
    return lines + [line for word in answer.rewrite for line in _dim(word)]


def _hit(label: str, hit: Hit) -> list[str]:
    heading = click.style(printable("".join(f" › {each}" for each in _short_trail(hit))), dim=True)
    notes = [
        "pinned" if hit.pinned else "",
        hit.type.upper() if hit.type and hit.type not in _UNMARKED_TYPES else "",
        hit.date,
    ]
    noted = click.style(f"  [{printable(' · '.join(filter(None, notes)))}]", dim=True) if any(notes) else ""
    link = click.style(printable(hit.link), fg="cyan")
    if hit.display_title and hit.display_title != hit.url:
        lines = [f"{label:>3} {_bold(hit.display_title)}{heading}{noted}", _INDENT + link]
    else:
        lines = [f"{label:>3} {link}{heading}{noted}"]
    if hit.artist is None:
        lines += _highlighted(hit.snippet, hit.snippet_marks)
    elif hit.artist or hit.album:
        credits = (hit.artist and f"by {hit.artist}", hit.album and f"on {hit.album}")
        lines.append(f"{_INDENT}♪ {printable(' '.join(filter(None, credits)))}")
    for section in hit.sections:
        trail = " › ".join(_short_trail(section)) or hit.display_title
        lines += _wrapped(printable(f"↳ {trail}  {section.link.removeprefix(hit.url)}"))
    # Most pages of an index have the same source, so that is left to the facets.
    if fields := [f"{name}: {_list_some(values)}" for name, values in hit.fields.items() if name != "source"]:
        lines += _dim("; ".join(fields))
    if hit.by_meaning:
        lines.append(_INDENT + click.style("Found by meaning", fg="magenta"))
    elif hit.lacks:
        lines.append(_INDENT + click.style(f"Lacks: {printable(', '.join(hit.lacks))}", fg="red"))
    if hit.others:
        lines += _dim(f"Also in: {', '.join(dict.fromkeys(_variant(other, hit) for other in hit.others))}")
    if hit.explain:
        shares = sorted(hit.explain.items(), key=lambda pair: -pair[1])
        terms = " ".join(
            f"{'+' if share > 0 else '-'} {name} {abs(share):.2f}" for name, share in shares if share
        )
        lines += _dim(f"Score {hit.score:.2f} = {terms.removeprefix('+ ') or 0}")
    return lines


def _short_trail(hit: Hit | SectionHit) -> list[str]:
    """The last headings of a trail. An older index has only the heading."""
    headings = hit.trail[-_MAX_HEADINGS:] or [hit.heading]
    return [textwrap.shorten(each, _MAX_HEADING_LENGTH, placeholder=" …") for each in headings if each]


def _list_some(values: Sequence[str]) -> str:
    more = len(values) - _MAX_VALUES
    return ", ".join(values[:_MAX_VALUES]) + (f" and {more} more" if more > 0 else "")


def _variant(other: Variant, hit: Hit) -> str:
    """The filter that finds another version or translation."""
    if other.language and other.language != hit.language:
        return f"lang:{other.language}"
    return f"version:{other.version}" if other.version else other.url


def _bold(text: str) -> str:
    return click.style(printable(text), bold=True)


def _dim(text: str) -> list[str]:
    return [click.style(line, dim=True) for line in _wrapped(printable(text))]


def _highlighted(text: str, marks: Marks) -> list[str]:
    text = printable(text)
    for start, end in reversed(marks):
        marked = text[start:end].replace(" ", f"{_MARK_END} {_MARK_START}")
        text = f"{text[:start]}{_MARK_START}{marked}{_MARK_END}{text[end:]}"
    return [
        re.sub(
            f"{_MARK_START}(.*?){_MARK_END}", lambda mark: click.style(mark[1], fg="yellow", bold=True), line
        )
        for line in _wrapped(text)
    ]


def _wrapped(text: str) -> list[str]:
    width = min(shutil.get_terminal_size().columns, MAX_WIDTH) - len(_INDENT)
    lines = textwrap.wrap(text, max(width, 20), break_long_words=False, break_on_hyphens=False)
    return [_INDENT + line for line in lines]
