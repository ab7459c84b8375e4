"""The one template gives the same markup from Jinja and from the script that it is compiled to."""

import json
import re
from urllib.parse import unquote

import jinja2
import pytest

from querier.box import server_files
from querier.box.compiler import compile_template
from querier.box.linker import link
from querier.box.rendering import render_results
from querier.messages import Catalogue
from querier.web.search import Search
from tests.querier.box.harbour import HOSTILE, settled
from tests.servers import Answer, Website
from tests.web import tab_in

CATALOGUE = Catalogue()
START = {"size": 1234, "examples": ["Knots & <Ropes>"], "facets": {}, "page": {}}
SECTION = {"link": "http://a.test/x#b", "heading": "B", "trail": ["B"], "snippet": "ab", "snippet_marks": []}
HIT = {
    "url": "http://a.test/caf%C3%A9%FF%0A",
    "link": "http://a.test/caf%C3%A9%FF%0A#top",
    "title": HOSTILE,
    "display_title": f"🚢 {HOSTILE}",
    "display_title_marks": [[2, 6]],
    "snippet": '😀 "it\'s" &amp; {n} $& more',
    "snippet_marks": [[0, 1], [2, 8]],
    "heading": "C",
    "trail": ["A", "B", "C"],
    "language": "de",
    "type": "pdf",
    "date": "2024-06-02",
}
HITS = [
    HIT
    | {"pinned": True, "lacks": ["x", "y"], "sections": [SECTION, SECTION | {"trail": [], "heading": ""}]},
    HIT | {"display_title": "", "path": "Legal/NDA.pdf", "by_meaning": True, "date": None, "language": None},
    HIT | {"snippet": "مرحبا بكم x", "snippet_marks": [], "trail": [], "type": "html"},
    HIT | {"artist": "A & B", "album": "=x"},
    HIT
    | {
        "others": [
            {"url": f"http://a.test/{number}", "language": language, "version": version}
            for number, (language, version) in enumerate(
                [("de", "1"), ("en", "2"), ("en", "1"), (None, None)]
            )
        ]
    },
]
FACETS = {
    "lang": {"en": 3, "fr": 1200},
    "site": {"a": 1, "b": 1},
    "version": {"10": 2, "9": 5},
    "type": {"html": 4},
    "source": {"a": 1, "b": 1},
    "tag": {f"t{number}": number for number in range(60)},
    "keys": {"constructor": 1, "__proto__": 2},
}


def found(page=1, last_page=1, completions=(), unfiltered_total=0, **answer):
    answer = {"query": HOSTILE, "total": 0, "suggestion": None, "hits": [], "near": [], "facets": {}} | answer
    place = {"page": page, "last_page": last_page, "offset": 10 * (page - 1)}
    return {"answer": answer, "completions": completions, "unfiltered_total": unfiltered_total, **place}


CASES = [
    (Search(), None),
    (Search(HOSTILE, typing=True), found(total=5, hits=HITS, facets=FACETS, dated=True, completions=["a b"])),
    (
        Search("a", ["tag=t1", "keys=items", "x=toString"], "date", page=7),
        found(7, 8, total=72, hits=HITS[:1], facets=FACETS, corrected="b", excluded=["c", "d e"]),
    ),
    (Search("a", ["lang=de"]), found(unfiltered_total=22, unknown=["a"], suggestion="b", near=HITS[:2])),
    (Search("a"), found()),
]


def comparable(markup):
    """Python and a browser escape different characters in an address, and break lines differently."""
    return re.sub(r"\s+", " ", unquote(markup)).strip()


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "de", "ru", "ar", "ja"])
def test_the_server_and_the_browser_draw_alike(browser, language):
    routes = {
        f"/{name}": Answer(content, type="text/javascript")
        for name, content in server_files(CATALOGUE, []).items()
    }
    routes["*"] = (
        f'<html lang="{language}"><script src="/embed.js" defer></script><tse-search page></tse-search>'
    )
    with Website(routes) as site, tab_in(browser) as tab:
        tab.route("**/start?*", lambda route: route.fulfill(json=START))
        for search, results in CASES:
            tab.route(
                "**/results?*", lambda route, _, results=results: route.fulfill(body=json.dumps(results))
            )
            tab.goto(f"{site.url}/page{search.link(page=search.page)}")
            settled(tab)
            expected = render_results(
                CATALOGUE.messages([language]),
                search=search,
                start=START,
                found=results,
                root=f"{site.url}/page",
                home=f"{site.url}/",
                href=lambda link, rank: link,
                server_href=lambda link, rank: f"{site.url}/open?url={link.replace('%', '%25')}&rank={rank}",
            )
            parsed = tab.evaluate(
                "html => new DOMParser().parseFromString(html, 'text/html').body.innerHTML", expected
            )
            assert comparable(tab.locator("#results").inner_html()) == comparable(parsed), search


def test_what_cannot_be_compiled_is_refused():
    environment = jinja2.Environment(loader=jinja2.DictLoader({"a": "\n{{ 2 ** x }}"}))
    with pytest.raises(NotImplementedError, match="Line 2"):
        compile_template(environment, "a")


def test_modules_that_declare_one_name_are_refused(tmp_path):
    (tmp_path / "a.js").write_text('import { b } from "./b.js";\nfunction helper() {}\n')
    (tmp_path / "b.js").write_text("function helper() {}\nexport const b = helper;\n")
    with pytest.raises(ValueError, match="declare helper"):
        link(tmp_path / "a.js")
