"""The links that a crawler follows."""

from tse_common.kinds.html.tree import base_url, parse
from tse_common.pages import Page
from tse_common.urls import resolve


def outlinks(page: Page) -> list[str]:
    tree = parse(page)
    base = base_url(page, tree)
    return [url for node in tree.css("a[href]") if (url := resolve(base, node.attributes["href"] or ""))]
