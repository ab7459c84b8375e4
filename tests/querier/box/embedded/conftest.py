"""A site with the box on its pages, and the server behind a proxy."""

import re

import pytest

from tests.querier.box.harbour import (
    harbour_index,
)
from tests.querier.web.serving import served
from tests.servers import Answer, Website, page, unused_port
from tests.web import nginx, tab_in

HOSTILE_STYLE = """
html { font-size: 40px; }
* { color: red !important; letter-spacing: 9px !important; line-height: 5 !important; }
dialog, input, a, tse-search { display: none !important; }
:root { --accent: red; --tse-accent: rgb(1, 2, 130); }
"""
THEME_SHORTCUTS = (
    "addEventListener('keydown', (event) => { if ('/k'.includes(event.key)) document.title = 'taken' })"
)


@pytest.fixture(scope="module")
def site():
    routes = {
        "*": page("arrived"),
        "/hostile.css": Answer(HOSTILE_STYLE, type="text/css"),
        "/dark.css": Answer("body { background: #111; color: #ddd }", type="text/css"),
        "/framed.css": Answer("body { background: #032; color: #fff } main { color: #000 }", type="text/css"),
        "/theme.js": Answer(THEME_SHORTCUTS, type="text/javascript"),
    }
    with Website(routes) as site:
        yield site


@pytest.fixture(scope="module")
def public_url():
    """Plain http, a name that is not localhost, and a path."""
    return f"http://search.test:{unused_port()}/find/"


@pytest.fixture(scope="module")
def server(browser, site, public_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    with served(harbour_index(folder, site), public_names=[public_url]) as server:
        port = int(re.search(r":(\d+)", public_url)[1])
        with nginx(folder, port, f"location /find/ {{ proxy_pass {server.url}/; }}"):
            yield server


@pytest.fixture(scope="module")
def visit(site, server, public_url):
    """Opens a page of the site that has the one line, under the strictest policy that allows it."""

    def visit(tab, path="/any", body="", head="", root=""):
        policy = (
            f"default-src 'none'; script-src 'self' {public_url}; connect-src {public_url}; style-src 'self';"
            " img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
        )
        html = f'<!doctype html><html {root}><meta name="viewport" content="width=device-width">'
        html += f'<title>Host</title>{head}<script src="{public_url}embed.js" defer></script>'
        html += f"<main>{body}</main>"
        headers = {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"}
        site.routes[path] = Answer(html, headers=headers)
        tab.goto(site.url + path)

    return visit


@pytest.fixture
def tab(browser):
    with tab_in(browser) as tab:
        yield tab
