"""The search page, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from querier.web.presentation import by_initial
from tests import media
from tests.servers import Website, eventually, page
from tests.web import chromium, index_pages, scrolls_sideways, serving, tab_in

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site():
    with Website({"*": page("arrived")}) as site:
        yield site


@pytest.fixture(scope="module")
def server(browser, site, tmp_path_factory):
    escaped = HOSTILE.replace("<", "&lt;")
    pages = {f"/buoy{n}": page(f"A buoy numbered n{n}.", title=f"Buoy {n}") for n in range(23)} | {
        "/guide": page('<p>Welcome.<h2 id="lamps">Lamps</h2><p>Trim the lantern nightly.', title="Guide"),
        "/anchor": page("Drop the anchor.", title="Anchoring"),
        f"/{'long' * 60}": page(f"hostile {escaped} {'w' * 200}", title=escaped),
        "/1.mp3": media.mp3(("Low Tide", 'Émile "Salt" Ray', "Shore")),
        "/2.mp3": media.mp3(("Fog", "Bo", "Shore")),
    }
    index = index_pages(tmp_path_factory.mktemp("page"), {site.url + path: pages[path] for path in pages})
    with serving("serve", index, "--title", "Harbour") as server:
        yield server


@pytest.fixture
def tab(browser, server):
    with tab_in(browser) as tab:
        tab.goto(server.url)
        # A browser applies autofocus when it first draws, which may be after the page has loaded.
        expect(tab.get_by_role("searchbox")).to_be_focused()
        yield tab


def counted(server, text):
    row = re.search(rf">{re.escape(text)}</td><td[^>]*>(\d+)<", server.get("/stats").text)
    return int(row[1]) if row else 0


def test_results_come_while_typing_at_an_address_that_can_be_shared(tab, server, site):
    tab.keyboard.type("trim lant")
    expect(tab.get_by_role("status")).to_contain_text("1 result for trim lantern")
    expect(tab.locator(".snippet mark")).to_have_text(["Trim", "lantern"])
    expect(tab).to_have_url(f"{server.url}/?q=trim+lantern")
    tab.reload()
    expect(tab.get_by_role("link", name="Guide")).to_have_attribute("href", f"{site.url}/guide#lamps")


def test_the_keyboard_does_it_all(tab, site):
    box = tab.get_by_role("searchbox")
    tab.keyboard.type("bu")
    expect(tab.locator("#ghost")).to_have_text("buoy")
    tab.keyboard.press("Tab")
    expect(box).to_have_value("buoy")
    expect(tab.locator(".chips")).to_have_count(0)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        tab.keyboard.press(key)
    expect(tab.locator(".hit a").nth(1)).to_be_focused()
    tab.keyboard.press("/")
    tab.keyboard.press("Escape")
    expect(box).to_have_value("")
    tab.keyboard.type("nightly")
    expect(tab.get_by_role("status")).to_contain_text("for nightly")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{site.url}/guide#lamps")


def test_a_typed_query_and_its_opened_hit_count_once(tab, server, site):
    tab.keyboard.type("drop anchor", delay=100)
    expect(tab.get_by_role("status")).to_contain_text("for drop anchor")
    tab.get_by_role("link", name="Anchoring", exact=True).click()
    eventually(lambda: counted(server, f"{site.url}/anchor") and counted(server, "drop anchor"))
    assert [counted(server, text) for text in ("drop", "drop anchor", f"{site.url}/anchor")] == [0, 1, 1]


def test_enter_searches_for_just_what_is_typed(tab, server):
    tab.keyboard.type("welc")
    expect(tab.get_by_role("status")).to_contain_text("1 result for welcome")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("No results for welc")
    eventually(lambda: counted(server, "welc"))
    assert not counted(server, "welcome")


def test_a_failed_search_offers_a_way_on(tab):
    box = tab.get_by_role("searchbox")
    box.fill("lantren")
    tab.get_by_role("link", name="lantern", exact=True).click()
    expect(tab.locator(".hit")).to_have_count(1)
    box.fill("lantern anchor")
    expect(tab.locator(".near .lacks")).to_have_count(2)
    box.fill("zzzzzz")
    expect(tab.get_by_text("Try fewer words")).to_be_visible()
    box.fill("word " * 900)
    expect(tab.get_by_role("status")).to_contain_text("too long")


def test_it_works_without_javascript(browser, server, site):
    with tab_in(browser, java_script_enabled=False) as tab:
        tab.goto(server.url)
        tab.get_by_role("searchbox").fill("buoy")
        tab.keyboard.press("Enter")
        tab.get_by_role("link", name="Next").click()
        tab.get_by_role("link", name="3", exact=True).click()
        expect(tab.locator(".hit")).to_have_count(3)
        tab.locator(".hit a").first.click()
        expect(tab).to_have_url(re.compile(f"{site.url}/buoy"))


def test_crawled_text_and_queries_stay_text(tab, server):
    tab.get_by_role("searchbox").fill(f"hostile or {HOSTILE}")
    for _ in ("typed", "reloaded"):
        expect(tab.locator(".summary")).to_contain_text(HOSTILE)
        expect(tab.locator(".title")).to_have_text(HOSTILE)
        expect(tab.locator("main img")).to_have_count(0)
        tab.reload()


def test_artists_lead_to_their_tracks_which_play(tab, server, site):
    tab.get_by_role("link", name="Artists").click()
    expect(tab.locator(".initial h2")).to_have_text(["B", "E"])
    tab.get_by_role("link", name="Émile").click()
    expect(tab.locator(".title")).to_have_text(["Low Tide"])
    assert "/1.mp3" not in site.paths
    tab.locator("audio").evaluate("player => { player.play().catch(() => {}) }")
    eventually(lambda: counted(server, f"{site.url}/1.mp3"))
    assert (
        eventually(lambda: [asked for asked in site.requests if "Range" in asked.headers])[0].path == "/1.mp3"
    )


@pytest.mark.parametrize(
    "path", ["/", "/?q=hostile", "/?q=buoy&page=2", "/?q=fog", "/artists", "/guide", "/stats"]
)
def test_each_page_fits_a_phone_and_loads_only_from_its_own_host(browser, server, path):
    with tab_in(browser, viewport={"width": 320, "height": 640}, color_scheme="dark") as tab:
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        assert tab.goto(server.url + path).ok
        assert not scrolls_sideways(tab)
        assert all(url.startswith((server.url, "data:")) for url in asked)


def test_artists_are_grouped_by_their_plain_first_letter():
    groups = by_initial({"émile": 1, "Eve": 2, "10cc": 1, "坂本": 1, "ada": 1})
    names = {letter: [artist.name for artist in group] for letter, group in groups.items()}
    assert list(names) == ["A", "E", "#"]
    assert names == {"A": ["ada"], "E": ["émile", "Eve"], "#": ["10cc", "坂本"]}
