"""HTML pages."""

from tse_common.kinds.html.links import outlinks

__all__ = ["outlinks"]
