"""The box on another site's pages, and the server behind a proxy, in a browser."""

import gzip
import re
import time

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    HIGHLIGHTED,
    PHONE,
    harbour_index,
    hold_results,
    is_on_screen,
    settled,
    type_query,
    until,
)
from tests.querier.web.serving import listed, served
from tests.servers import Answer, Website, eventually, page, unused_port
from tests.web import accessibility_faults, nginx, scrolls_sideways, tab_in

pytestmark = pytest.mark.slow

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


def is_dark(tab):
    color = tab.get_by_role("dialog").evaluate("dialog => getComputedStyle(dialog).backgroundColor")
    return int(re.search(r"\d+", color)[0]) < 128


def test_the_script_is_small_and_sent_compressed(server, public_url, tab):
    assert len(gzip.compress(server.get("/embed.js").text.encode())) < 22_000
    reply = tab.goto(f"{public_url}embed.js")
    assert reply.headers["content-encoding"] == "gzip"
    assert server.get("/embed.js", {"If-None-Match": reply.headers["etag"]}).status == 304


def test_keys_and_marked_elements_open_it_and_the_sites_own_fields_and_shortcuts_are_left_alone(tab, visit):
    body = '<input aria-label="Name"><button data-tse-search><b>Find</b></button>'
    visit(tab, body=body, head='<script src="/theme.js"></script>')
    expect(tab.get_by_role("button")).to_have_text(["Find"])
    for opening in (
        lambda: tab.keyboard.press("/"),
        lambda: tab.keyboard.press("Control+k"),
        tab.locator("main b").click,
    ):
        opening()
        expect(tab.get_by_role("searchbox")).to_be_focused()
        tab.keyboard.type("k/")
        expect(tab.get_by_role("searchbox")).to_have_value("k/")
        tab.keyboard.press("Escape")
        expect(tab.get_by_role("dialog")).to_be_hidden()
    expect(tab.get_by_role("button", name="Find")).to_be_focused()
    assert tab.title() == "Host"
    tab.get_by_label("Name").press("/")
    expect(tab.get_by_label("Name")).to_have_value("/")


def test_enter_on_a_slow_line_opens_the_section_for_what_was_typed_and_it_all_counts(
    tab, visit, server, site
):
    visit(tab)
    tab.get_by_role("button", name="Search").click()
    type_query(tab, "anchor")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])
    held = hold_results(tab)
    tab.get_by_role("searchbox").fill("trim lant")
    tab.keyboard.press("Enter")
    until(tab, lambda: held)
    held[0].continue_()
    expect(tab).to_have_url(f"{site.url}/guide#lamps")
    eventually(lambda: server.counts("Opened").get(f"{site.url}/guide") == 1)
    assert server.counts("Top queries")["trim lant"] == 1

    tab.unroute_all()
    visit(tab)
    tab.keyboard.press("/")
    tab.get_by_role("link", name="trim lant").wait_for()
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("searchbox")).to_have_value("trim lant")


def test_it_starts_in_the_language_and_version_of_its_page(tab, visit, site):
    visit(tab, "/v1/de/radio", root='lang="de"')
    tab.keyboard.press("/")
    type_query(tab, "diesel")
    expect(tab.locator(".title a")).to_have_attribute("href", f"{site.url}/v1/de/engine")
    expect(tab.locator(".snippet mark")).to_have_text("Diesel")
    tab.get_by_role("list", name="Version").get_by_role("link", name="Diesen Filter entfernen").click()
    expect(tab.locator(".title a")).to_have_attribute("href", f"{site.url}/v2/de/engine")
    tab.get_by_role("searchbox").fill("radio")
    expect(tab.locator(".title a")).to_have_attribute("href", f"{site.url}/v2/de/radio")


def test_the_sites_css_cannot_break_it_and_variables_theme_it(tab, visit):
    visit(tab, head='<link rel="stylesheet" href="/hostile.css">')
    tab.keyboard.press("/")
    type_query(tab, "anchor")
    expect(tab.locator(".title a")).to_be_visible()
    expect(tab.locator(".title a")).to_have_css("color", "rgb(1, 2, 130)")
    expect(tab.locator(".snippet")).to_have_css("letter-spacing", "normal")
    expect(tab.get_by_role("dialog")).to_have_css("font-size", "15px")


def test_it_is_dark_when_the_reader_or_the_sites_text_asks_for_it(tab, visit):
    cases = [
        ("light", "", False),
        ("dark", "", True),
        ("light", "/dark.css", True),
        ("light", "/framed.css", False),
    ]
    for preferred, sheet, dark in cases:
        tab.emulate_media(color_scheme=preferred)
        visit(tab, body="<p>Text.", head=f'<link rel="stylesheet" href="{sheet}">' if sheet else "")
        tab.keyboard.press("/")
        assert is_dark(tab) == dark, (preferred, sheet)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault(tab, visit, scheme):
    tab.emulate_media(color_scheme=scheme)
    visit(tab, "/v1/en/radio", root='lang="en"')
    tab.keyboard.press("/")
    tab.keyboard.type("diesel radio")
    expect(tab.get_by_role("status")).to_contain_text("for diesel radio")
    assert accessibility_faults(tab, "tse-search") == []


def test_it_fills_a_phone_and_runs_right_to_left(browser, visit):
    with tab_in(browser, **PHONE) as tab:
        visit(tab, root='lang="ar" dir="rtl"')
        tab.get_by_role("button", name="بحث").tap()
        type_query(tab, "الميناء")
        expect(tab.locator(".snippet")).to_have_css("direction", "rtl")
        assert tab.get_by_role("dialog").bounding_box() == {"x": 0, "y": 0, "width": 320, "height": 640}
        assert not scrolls_sideways(tab)
        tab.get_by_role("button", name="إغلاق").tap()
        expect(tab.get_by_role("dialog")).to_be_hidden()


def test_it_says_when_the_server_is_away_and_tries_again(tab, visit):
    visit(tab)
    tab.route("**/results?*", lambda route: route.abort())
    tab.keyboard.press("/")
    tab.keyboard.type("anchor")
    expect(tab.get_by_role("status")).to_contain_text("cannot be reached")
    expect(tab.locator(".problem")).to_be_visible()
    tab.unroute_all()
    tab.keyboard.press("Enter")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])


def test_behind_the_proxy_the_page_counts_and_dead_links_leave(tab, server, site, public_url):
    site.routes["/car"] = Answer("gone", status=404)
    tab.goto(public_url)
    tab.get_by_role("searchbox").fill("quay")
    tab.get_by_role("link", name="Quay", exact=True).click()
    eventually(lambda: server.counts("Top queries").get("quay") == 1)
    eventually(lambda: server.get("/api/search", q="quay").json()["total"] == 0)


def test_behind_the_proxy_links_redirects_and_the_cookie_keep_the_public_url(tab, server, public_url):
    owners_link = re.search(r"\S+token=\S+", server.greeting)[0]
    assert owners_link.startswith(f"{public_url}?")
    assert tab.goto(owners_link).ok
    assert [cookie["path"] for cookie in tab.context.cookies()] == ["/find"]
    assert tab.goto(f"{public_url}stats/?a=b").ok
    expect(tab).to_have_url(f"{public_url}stats?a=b")
    assert f'"{public_url}?q=' in server.get("/opensearch.xml").text
    assert server.get("/find/health").status == 200  # From a proxy that passes the path on.


def test_back_from_a_hit_brings_the_search_back_and_it_counts_once(tab, visit, server, site):
    visit(tab, "/v1/en/radio", root='lang="en"')
    tab.keyboard.press("/")
    type_query(tab, "bollard clea")
    shown = tab.locator("#results").inner_text()
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{site.url}/v1/en/mooring")
    tab.go_back()
    expect(tab.get_by_role("searchbox")).to_have_value("bollard clea")
    expect(tab.locator("#results")).to_have_text(shown, use_inner_text=True)
    tab.keyboard.press("Escape")
    eventually(lambda: server.counts("Top queries").get("bollard clea") == 1)


def test_a_search_is_counted_with_the_filters_that_the_box_began_with(tab, visit, server):
    visit(tab, "/v1/de/radio", root='lang="de"')
    tab.keyboard.press("/")
    type_query(tab, "regatta")
    expect(tab.locator(".summary")).to_contain_text("Keine Ergebnisse")
    [row] = eventually(lambda: [row for row in listed(server, "missing") if row["query"] == "regatta"])
    assert "lang=de" in row["filters"]
    assert "version=v1" in row["filters"]


def test_it_knows_its_page_with_or_without_html(tab, visit, site):
    visit(tab, "/v1/de/radio.html")
    tab.keyboard.press("/")
    type_query(tab, "diesel")
    expect(tab.locator(".title a")).to_have_attribute("href", f"{site.url}/v1/de/engine")


def test_on_a_page_wider_than_a_phone_it_fits_the_screen_and_back_closes_it(browser, visit, site):
    with tab_in(browser, **PHONE) as tab:
        visit(tab, "/before")
        visit(
            tab,
            "/wide",
            head='<meta name="viewport" content="initial-scale=1">',
            body=f"<pre>{'wide ' * 40}</pre>",
        )
        for closing in (tab.go_back, lambda: tab.evaluate("document.querySelector('tse-search').close()")):
            assert is_on_screen(tab.get_by_role("button", name="Search"))
            tab.keyboard.press("/")
            type_query(tab, "buoy")
            assert is_on_screen(tab.get_by_role("dialog"))
            with tab.expect_navigation():
                closing()
            expect(tab.get_by_role("dialog")).to_be_hidden()
            expect(tab).to_have_url(f"{site.url}/wide")
        tab.go_back()
        expect(tab).to_have_url(f"{site.url}/before")


def test_the_page_behind_it_does_not_scroll(tab, visit):
    visit(tab, body="<p>line" * 300)
    tab.keyboard.press("/")
    settled(tab)
    tab.mouse.move(5, 5)
    tab.mouse.wheel(0, 500)
    type_query(tab, "anchor", delay=50)
    assert tab.evaluate("scrollY") == 0
    tab.keyboard.press("Escape")
    tab.mouse.wheel(0, 500)
    until(tab, lambda: tab.evaluate("scrollY") == 500)


@pytest.mark.parametrize(
    ("variables", "preferred", "dark"),
    [
        ("--tse-background: #fffdd0", "dark", False),
        ("--tse-background: #102030", "light", True),
        ("--tse-text: #222", "dark", False),
        ("--tse-background: light-dark(#fffdd0, #102030)", "dark", True),
    ],
)
def test_the_other_colours_suit_the_one_that_is_set(tab, visit, site, variables, preferred, dark):
    site.routes["/one.css"] = Answer(f":root {{ {variables} }}", type="text/css")
    tab.emulate_media(color_scheme=preferred)
    visit(tab, head='<link rel="stylesheet" href="/one.css">')
    tab.keyboard.press("/")
    type_query(tab, "anchor")
    assert is_dark(tab) == dark
    assert accessibility_faults(tab, "tse-search") == []


def test_a_server_that_hangs_shows_as_waiting_then_as_an_error_and_a_late_answer_still_comes(tab, visit):
    visit(tab)
    tab.keyboard.press("/")
    type_query(tab, "anchor")
    held = hold_results(tab)
    tab.clock.install()
    tab.clock.pause_at(time.time() + 60)
    tab.get_by_role("searchbox").fill("lantern")
    expect(tab.locator(".answer")).to_have_css("opacity", "0.35")
    tab.clock.run_for(7000)
    expect(tab.locator(".problem")).to_contain_text("cannot be reached")
    held[0].continue_()
    expect(tab.locator(".title")).to_contain_text("Guide")


def test_the_opened_page_highlights_the_words(tab, visit, site):
    visit(tab, "/guide", body="<p>Trim the Lantern, not the trimmings.")
    visit(tab)
    tab.keyboard.press("/")
    tab.keyboard.type("trim lant\n")
    expect(tab).to_have_url(f"{site.url}/guide#lamps")
    until(tab, lambda: tab.evaluate(HIGHLIGHTED) == ["Trim", "Lantern"])
    tab.keyboard.press("Escape")
    assert tab.evaluate(HIGHLIGHTED) == []


@pytest.mark.parametrize(
    ("event", "url"), [("click", "event.target.closest('a')?.href"), ("tse-open", "event.detail.url")]
)
def test_a_sites_router_takes_the_hit(tab, visit, site, event, url):
    router = f"""addEventListener("{event}", (event) => {{
        if (!{url}) return;
        event.preventDefault();
        history.pushState(null, "", {url});
        setTimeout(() => {{ document.querySelector("main").textContent = "Routed to the anchor"; }}, 200);
    }})"""
    site.routes["/router.js"] = Answer(router, type="text/javascript")
    visit(tab, head='<script src="/router.js"></script>')
    tab.keyboard.press("/")
    tab.keyboard.type("anchor\n")
    expect(tab.locator("main")).to_have_text("Routed to the anchor")
    expect(tab).to_have_url(f"{site.url}/anchor")
    until(tab, lambda: tab.evaluate(HIGHLIGHTED) == ["anchor"])
    tab.go_back()
    expect(tab.get_by_role("searchbox")).to_have_value("anchor")


def test_a_dead_track_leaves_the_artists(server, site):
    assert "Latifah" in server.get("/artists").text
    site.routes["/1.mp3"] = Answer(status=404)
    server.get("/open", url=f"{site.url}/1.mp3")
    eventually(lambda: "Latifah" not in server.get("/artists").text)
