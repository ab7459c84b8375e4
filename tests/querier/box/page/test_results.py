"""What the search page shows, and how it looks."""

import re

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    HOSTILE,
    search,
    type_query,
)
from tests.web import accessibility_faults, scrolls_sideways, tab_in

pytestmark = pytest.mark.slow


def submit(tab, query):
    """Searches without JavaScript, which loads another page."""
    tab.get_by_role("searchbox").fill(query)
    tab.keyboard.press("Enter")
    expect(tab).to_have_title(f"{query} · Search Harbour")


PATHS = ["/", "/?q=hostile+diesel+regatta+shanty", "/?q=buoy&page=2", "/artists", "/guide"]


def test_hits_say_what_they_lack_and_what_was_left_out_or_pinned(tab):
    search(tab, "lantern anchor")
    assert sorted(tab.locator(".lacks").all_inner_texts()) == ["Lacks: anchor", "Lacks: lantern"]
    search(tab, "buoy -n3")
    expect(tab.locator(".note")).to_have_text("Pages with n3 are left out.")
    search(tab, "flukes")
    expect(tab.locator(".hit").first).to_contain_text("Pinned")
    search(tab, "nameless")
    assert tab.locator(".hit").inner_text().count("/untitled") == 1


def test_a_page_is_one_hit_in_the_readers_language_with_its_others(browser, server, site):
    with tab_in(browser, locale="de-AT") as tab:
        tab.goto(f"{server.url}/?q=diesel")
        expect(tab.locator(".title a")).to_have_attribute("href", f"{site.url}/v2/de/engine")
        expect(tab.locator(".title")).to_have_attribute("lang", "de")
        expect(tab.locator(".others a")).to_have_text(["v1", "Englisch"])


def test_paging_facets_and_dates_work_without_javascript(browser, server, site):
    with tab_in(browser, java_script_enabled=False) as tab:
        tab.goto(server.url)
        submit(tab, "diesel")
        expect(tab.get_by_role("list", name="Site")).to_have_count(0)
        tab.get_by_role("list", name="Version").get_by_role("link", name="v1 1").click()
        expect(tab).to_have_url(f"{server.url}/?q=diesel&filter=version%3Dv1")
        expect(tab.locator(".address")).to_contain_text("/v1/en/engine")
        submit(tab, "regatta")
        tab.get_by_role("link", name="2 results without the filters").click()
        tab.get_by_role("link", name="Newest first").click()
        expect(tab.locator("time")).to_have_text(["Jun 2, 2024", "Jun 2, 2021"])
        submit(tab, "numbered buoy")
        tab.get_by_role("link", name="Next").click()
        tab.get_by_role("link", name="3", exact=True).click()
        expect(tab.locator(".hit")).to_have_count(3)
        tab.locator(".hit a").first.click()
        expect(tab).to_have_url(re.compile(f"{site.url}/buoy"))
    assert server.counts("Top queries").items() >= {"regatta": 1, "numbered buoy": 1}.items()
    assert "numbered buoy" not in server.counts("Nothing opened")


@pytest.mark.parametrize(
    ("given", "hits"), [("3.", 3), ("0", 10), ("-1", 10), ("", 10), ("x", 10), ("9" * 30, 3)]
)
def test_a_mangled_page_number_still_gives_results(server, given, hits):
    reply = server.get("/", q="buoy", page=given)
    assert (reply.status, reply.text.count('class="hit"')) == (200, hits)


def test_a_bad_filter_is_explained_and_can_be_removed(tab, server):
    assert tab.goto(f"{server.url}/?q=anchor&filter=colour%3Dred&filter=junk").status == 400
    expect(tab.locator(".problem")).to_contain_text("colour")
    tab.get_by_role("link", name="Remove this filter").click()
    expect(tab.locator(".title")).to_have_text(["Anchoring"])


def test_thousands_of_filters_do_not_make_a_huge_page(server):
    assert len(server.get("/", q="buoy", filter=[f"site={n}" for n in range(1500)]).text) < 100_000


def test_right_to_left_text_runs_that_way_and_has_no_completion_over_it(tab):
    type_query(tab, "مرح")
    expect(tab.locator(".snippet")).to_have_attribute("lang", "ar")
    for part in ("#q", ".snippet"):
        expect(tab.locator(part)).to_have_css("direction", "rtl")
    expect(tab.locator("#ghost :last-child")).to_be_empty()
    expect(tab.get_by_role("list", name="Completions")).to_contain_text("مرحبا")


def test_crawled_text_and_queries_stay_text(tab):
    tab.get_by_role("searchbox").fill(f"hostile or {HOSTILE}")
    for _ in ("typed", "reloaded"):
        expect(tab.locator(".summary")).to_contain_text(HOSTILE)
        expect(tab.locator(".title").first).to_have_text(HOSTILE)
        expect(tab.locator("main img")).to_have_count(0)
        tab.reload()


def test_an_error_page_at_a_nested_path_has_its_style_and_a_way_back(tab, server):
    assert tab.goto(f"{server.url}/no/such/page").status == 404
    expect(tab.locator("body")).to_have_css("margin-top", "0px")
    tab.get_by_role("link", name="Back to the start").click()
    expect(tab).to_have_url(f"{server.url}/")


def test_each_page_fits_a_phone_and_loads_only_from_its_own_host(browser, server):
    with tab_in(browser, viewport={"width": 320, "height": 640}) as tab:
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        for path in [*PATHS, "/?q=hostile"]:
            assert tab.goto(server.url + path).ok
            assert not scrolls_sideways(tab), path
        assert all(url.startswith((server.url, "data:")) for url in asked)


@pytest.mark.parametrize(("scheme", "paths"), [("light", PATHS), ("dark", ["/?q=diesel&filter=lang%3Dde"])])
def test_axe_finds_no_fault(browser, server, scheme, paths):
    with tab_in(browser, color_scheme=scheme) as tab:
        for path in paths:
            tab.goto(server.url + path)
            assert accessibility_faults(tab) == [], path


def test_newest_first_is_offered_when_only_later_hits_have_dates(tab):
    search(tab, "floats")
    expect(tab.locator("time")).to_have_count(0)
    tab.get_by_role("link", name="Newest first").click()
    expect(tab.locator(".title").first).to_have_text("News of 2024")


def test_a_translation_keeps_the_hits_version(tab, server, site):
    tab.goto(f"{server.url}/?q=poller&filter=version%3Dv1")
    expect(tab.locator(".others").get_by_role("link", name="English")).to_have_attribute(
        "href", f"{site.url}/v1/en/mooring"
    )
