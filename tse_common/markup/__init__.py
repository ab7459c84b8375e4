"""A section's markup: what its plain text lacks to become Markdown, so that the text is stored only once."""

from tse_common.markup.marks import code_share
from tse_common.markup.writer import to_markdown

__all__ = ["code_share", "to_markdown"]
