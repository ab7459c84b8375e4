"""A section of a document, and how the index gives it back exactly from the text that it keeps for snippets.

That text has lost a little: soft hyphens, letters of another width, and sections without words. A section's
*details* hold the lines that differ, beside its ids and its markup.
"""

from itertools import zip_longest
from typing import NamedTuple

DESCRIPTION_ID = "tse-description"  # The id of a section that holds a page's meta description.

Details = tuple[int, tuple[str, ...], str, dict[int, str]]  # The heading's length, ids, markup, and lines.


class Section(NamedTuple):
    """The text from one heading to the next."""

    anchor: str  # The URL fragment that leads here or just above, without "#". Empty for the page's top.
    heading: str
    text: str  # What follows the heading. "\n" ends a block or a line of code.
    quotable: bool = True  # Whether a snippet may show it. Sections that are not quotable come last.
    level: int = 0  # Of its heading, or 0 if it has none. Its parent is the last section with a lower level.
    ids: tuple[str, ...] = ()  # The other fragments that lead into it, percent-decoded.
    markup: str = ""  # What turns the heading and the text into Markdown. See `tse_common.markup`.

    @property
    def span(self) -> str:
        """The section as the body is indexed."""
        return f"{self.heading}\n{self.text}\n" if self.heading else f"{self.text}\n"

    def details(self, kept: str | None) -> Details:
        """`kept` is what the index's text has of the span, or None if it has all."""
        pairs = () if kept is None else zip_longest(self.span.split("\n"), kept.split("\n"))
        lines = {number: line for number, (line, other) in enumerate(pairs) if line != other}
        return len(self.heading), self.ids, self.markup, lines

    @classmethod
    def restored(cls, anchor: str, kept: str, quotable: bool, level: int, details: Details) -> "Section":
        heading_length, ids, markup, lines = details
        span = "\n".join((dict(enumerate(kept.split("\n"))) | lines).values()) if lines else kept
        text = span[heading_length + 1 if heading_length else 0 :].removesuffix("\n")
        return cls(anchor, span[:heading_length], text, quotable, level, ids, markup)
