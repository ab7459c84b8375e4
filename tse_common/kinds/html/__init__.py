"""HTML pages."""

from tse_common.kinds.html.links import outlinks
from tse_common.kinds.html.reading import read

__all__ = ["outlinks", "read"]
