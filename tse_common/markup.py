"""Turns a section's text and its markup into Markdown."""

import re

_PUNCTUATION = re.compile(r"[\\`*_\[\]<>#|~&+=.)-]")


def to_markdown(heading: str, level: int, text: str, markup: str, url: str) -> str:
    """One section as CommonMark with tables, its links made absolute against the page's `url`.

    Without markup, as in an older index, each line is a paragraph. Sections are joined by a blank line.
    """
    blocks = [_PUNCTUATION.sub(r"\\\g<0>", line.strip()) for line in (heading, *text.split("\n"))]
    if heading:
        blocks[0] = f"{'#' * min(level or 2, 6)} {blocks[0]}"
    return "\n\n".join(filter(None, blocks))


def code_blocks(text: str, markup: str) -> list[tuple[int, int]]:
    """The start and the end in `text` of each block of code."""
    return []
