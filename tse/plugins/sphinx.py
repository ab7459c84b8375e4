"""The Sphinx extension: `extensions = ["tse.plugins.sphinx"]` in conf.py."""

from html import escape
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.locale import _
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

from tse.building import run_command
from tse.plugins import FULL_PAGE, UNSUPPORTED
from tse_common.errors import TseError, require_posix

# The search fields of Sphinx's own themes, Read the Docs, Furo and PyData.
THEME_FIELDS = "form.search, #rtd-search-form, .sidebar-search-container, .search-button__button"
# Sources, listings of code and indexes only repeat the pages.
GENERATED = r"^/(_sources|_static|_modules)/|^/(genindex(-[^/]*)?|[a-z]+-modindex)(\.html|/)$"

log = logging.getLogger(__name__)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_config_value("tse_exclude", [], "", list)
    app.add_config_value("tse_messages", "", "", str)
    app.add_config_value("tse_opener", THEME_FIELDS, "html", str)
    app.connect("builder-inited", _take_over_search)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _take_over_search(app: Sphinx) -> None:
    if app.builder.name not in ("html", "dirhtml"):
        return
    try:
        require_posix()
    except TseError as error:
        log.warning(UNSUPPORTED, error, type="tse")
        return
    app.add_js_file("../tse/embed.js", loading_method="defer", **{"data-opener": app.config.tse_opener})
    app.connect("html-page-context", _render_search_page)
    app.connect("build-finished", _write_bundle, priority=900)  # Once other extensions have written pages.


def _render_search_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], tree: Any
) -> str | None:
    """Makes the theme's page of results an ordinary page with the box in it."""
    if name != "search":
        return None
    title = escape(str(_("Search")))
    metatags = '<meta name="robots" content="noindex">'
    context |= {"title": title, "metatags": metatags, "body": f"<h1>{title}</h1>{FULL_PAGE}"}
    return "page.html"


def _write_bundle(app: Sphinx, failure: Exception | None) -> None:
    if failure:
        return
    messages = Path(app.confdir, app.config.tse_messages) if app.config.tse_messages else None
    exclude = [GENERATED, *app.config.tse_exclude]
    try:
        run_command("bundle", [app.outdir], {"messages": messages, "exclude": exclude})
    except TseError as error:
        raise ExtensionError(str(error)) from error
