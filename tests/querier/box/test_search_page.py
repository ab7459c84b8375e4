"""The search page, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.querier.box.firefox import firefox
from tests.querier.box.harbour import (
    HOSTILE,
    harbour_index,
    hold_results,
    settled,
    silence,
    type_query,
    until,
)
from tests.querier.web.serving import listed, served
from tests.servers import Answer, Website, eventually, page
from tests.web import accessibility_faults, scrolls_sideways, tab_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site():
    with Website({"*": page("arrived"), "/0.mp3": silence(120), "/1.mp3": Answer(status=503)}) as site:
        yield site


@pytest.fixture(scope="module")
def server(browser, site, tmp_path_factory):
    with served(harbour_index(tmp_path_factory.mktemp("page"), site), title="Harbour") as server:
        yield server


@pytest.fixture(scope="module")
def shared_tab(browser):
    with tab_in(browser) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab, server):
    shared_tab.unroute_all()
    shared_tab.goto(server.url)
    # A browser applies autofocus when it first draws, which may be after the page has loaded.
    expect(shared_tab.get_by_role("searchbox")).to_be_focused()
    settled(shared_tab)
    return shared_tab


def search(tab, query):
    tab.get_by_role("searchbox").fill(query)
    tab.keyboard.press("Enter")
    settled(tab)


def missing(server):
    return [row["query"] for row in listed(server, "missing")]


def submit(tab, query):
    """Searches without JavaScript, which loads another page."""
    tab.get_by_role("searchbox").fill(query)
    tab.keyboard.press("Enter")
    expect(tab).to_have_title(f"{query} · Search Harbour")


def test_results_come_while_typing_at_an_address_that_can_be_shared(tab, server, site):
    tab.keyboard.type("trim lant")
    expect(tab.get_by_role("status")).to_contain_text("1 result for trim lant. The first is Guide.")
    expect(tab.locator(".snippet mark")).to_have_text(["Trim", "lantern"])
    expect(tab).to_have_url(f"{server.url}/?q=trim+lant&typing=true")
    tab.reload()
    expect(tab.get_by_role("link", name="Guide")).to_have_attribute("href", f"{site.url}/guide#lamps")
    search(tab, "trim lantern")
    expect(tab).to_have_url(f"{server.url}/?q=trim+lantern")


def test_the_keyboard_does_it_all(tab, site):
    box = tab.get_by_role("searchbox")
    type_query(tab, "buo")
    expect(tab.locator("#ghost")).to_have_text("buoy")
    tab.keyboard.press("Tab")
    expect(box).to_have_value("buoy")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        tab.keyboard.press(key)
    expect(tab.locator(".hit a").nth(1)).to_be_focused()
    tab.keyboard.type("s")
    expect(box).to_have_value("buoys")
    tab.keyboard.press("Escape")
    expect(box).to_have_value("")
    tab.keyboard.type("nightly")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{site.url}/guide#lamps")


def test_on_a_slow_line_results_follow_and_keys_wait_for_those_of_what_was_typed(tab, site):
    held = hold_results(tab)
    for query in ("buoy", "lantern", "anchor"):
        tab.get_by_role("searchbox").fill(query)
    until(tab, lambda: len(held) == 3)
    held[0].continue_()
    expect(tab.locator(".hit")).to_have_count(10)
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    held[2].continue_()
    expect(tab).to_have_url(f"{site.url}/anchor")


def test_a_late_reply_does_not_replace_a_newer_one(tab):
    held = hold_results(tab)
    for query in ("buoy", "anchor"):
        tab.get_by_role("searchbox").fill(query)
    until(tab, lambda: len(held) == 2)
    held[1].continue_()
    expect(tab.locator(".title")).to_have_text(["Anchoring"])
    with tab.expect_event("requestfinished", lambda request: "q=buoy" in request.url):
        held[0].continue_()
    expect(tab.get_by_role("status")).to_contain_text("for anchor")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])


def test_a_new_search_starts_at_the_top(tab):
    search(tab, "buoy")
    tab.locator(".pages").scroll_into_view_if_needed()
    expect(tab.locator(".hit").first).not_to_be_in_viewport()
    search(tab, "numbered")
    expect(tab.locator(".hit").first).to_be_in_viewport(ratio=1)


def test_back_and_forward_go_through_the_finished_searches(tab, server):
    for query in ("anchor", "lantern"):
        tab.keyboard.press("Control+k")
        tab.keyboard.type(query)
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("status")).to_contain_text(f"for {query}.")
    tab.go_back()
    expect(tab.get_by_role("searchbox")).to_have_value("anchor")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])
    tab.go_back()
    expect(tab.locator(".recent a").first).to_have_text("lantern")
    tab.go_forward()
    expect(tab.locator(".title")).to_have_text(["Anchoring"])


def test_a_search_counts_once_whatever_its_visitor_does_with_it(tab, server, site):
    type_query(tab, "cargo quay", delay=50)
    tab.get_by_role("link", name="Quay", exact=True).click()
    expect(tab).to_have_url(f"{site.url}/car")
    tab.go_back()
    expect(tab.locator(".title")).to_have_text(["Quay"])
    tab.reload()
    search(tab, "zzzz")
    eventually(lambda: "zzzz" in missing(server))
    counts = {query: times for query, times in server.counts("Top queries").items() if query.startswith("c")}
    assert counts == {"cargo quay": 1}
    assert server.counts("Opened")[f"{site.url}/car"] == 1
    assert "cargo quay" not in server.counts("Nothing opened")


def test_a_half_typed_word_that_showed_results_did_not_find_nothing(tab, server):
    tab.keyboard.type("welc")
    eventually(lambda: "welc" in server.counts("Top queries"))
    assert "welc" not in missing(server)
    tab.keyboard.type("ome\n")
    eventually(lambda: "welcome" in server.counts("Top queries"))
    assert "welc" not in server.counts("Top queries")


def test_a_typo_is_searched_at_once_and_can_be_insisted_on(tab):
    search(tab, "lantren")
    expect(tab.locator(".note")).to_contain_text("Showing results for lantern")
    expect(tab.get_by_role("status")).to_contain_text("1 result for lantern. Corrected from lantren.")
    tab.get_by_role("link", name="lantren").click()
    expect(tab.locator(".summary")).to_have_text("No results for lantren")


def test_hits_say_what_they_lack_and_what_was_left_out_or_pinned(tab):
    search(tab, "lantern anchor")
    assert sorted(tab.locator(".lacks").all_inner_texts()) == ["Lacks: anchor", "Lacks: lantern"]
    search(tab, "buoy -n3")
    expect(tab.locator(".note")).to_have_text("Pages with n3 are left out.")
    search(tab, "flukes")
    expect(tab.locator(".hit").first).to_contain_text("Pinned")
    search(tab, "nameless")
    assert tab.locator(".hit").inner_text().count("/untitled") == 1


def test_a_refused_query_and_a_failed_request_are_explained(tab):
    tab.get_by_role("searchbox").fill("word " * 900)
    expect(tab.get_by_role("status")).to_contain_text("too long")
    tab.route("**/results?*", lambda route: route.abort(), times=1)
    tab.get_by_role("searchbox").fill("anchor")
    expect(tab.get_by_role("status")).to_contain_text("cannot be reached")
    tab.keyboard.press("Enter")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])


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


@pytest.mark.parametrize(
    ("artist", "tracks"), [("Queen", [0]), ("!!!", [2]), ("Bj.rk", [3, 4, 5]), ("Émile.*", [6])]
)
def test_an_artist_leads_to_just_their_tracks(tab, artist, tracks):
    tab.get_by_role("link", name="Artists").click()
    expect(tab.locator(".initial h2")).to_have_text(["B", "E", "Q", "#"])
    tab.get_by_role("link", name=re.compile(f"^{artist}$", re.IGNORECASE)).click()
    expect(tab.locator(".title")).to_have_text([f"Shanty {number}" for number in tracks])


def test_a_track_plays_on_while_typing_and_plays_and_downloads_count(tab, server, site):
    tab.goto(f"{server.url}/?filter=artist%3DQueen")
    assert "/0.mp3" not in site.paths
    with tab.expect_download():
        tab.get_by_role("link", name="Download").click()
    tab.locator("audio").evaluate("player => player.play()")
    search(tab, "anchor")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])
    expect(tab.get_by_role("region", name="Now playing")).to_contain_text("Shanty 0")
    expect(tab.locator("audio")).to_have_js_property("paused", False)
    eventually(lambda: server.counts("Opened").get(f"{site.url}/0.mp3") == 2)


def test_a_track_without_its_file_says_so(tab, server):
    tab.goto(f"{server.url}/?filter=artist%3DQueen+Latifah")
    tab.locator("audio").evaluate("player => { player.play().catch(() => {}) }")
    expect(tab.get_by_role("alert")).to_contain_text("cannot be played")


def test_an_error_page_at_a_nested_path_has_its_style_and_a_way_back(tab, server):
    assert tab.goto(f"{server.url}/no/such/page").status == 404
    expect(tab.locator("body")).to_have_css("margin-top", "0px")
    tab.get_by_role("link", name="Back to the start").click()
    expect(tab).to_have_url(f"{server.url}/")


PATHS = ["/", "/?q=hostile+diesel+regatta+shanty", "/?q=buoy&page=2", "/artists", "/guide"]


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


def test_an_unfinished_word_stays_so_in_the_address_and_after_back(tab, server):
    type_query(tab, "car")  # A whole word too, and the start of "cargo".
    expect(tab).to_have_url(f"{server.url}/?q=car&typing=true")
    tab.get_by_role("searchbox").fill("buo")
    settled(tab)
    tab.get_by_role("link", name="Next").click()
    settled(tab)
    shown = tab.locator("#results").inner_text()
    assert "page 2" in shown
    tab.locator(".title a").first.click()
    expect(tab.locator("body")).to_have_text("arrived")
    for returning in (tab.go_back, tab.reload):
        returning()
        settled(tab)
        expect(tab.get_by_role("searchbox")).to_have_value("buo")
        assert tab.locator("#results").inner_text() == shown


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


def test_a_track_plays_on_through_the_artists_and_back(tab, server):
    tab.goto(f"{server.url}/?filter=artist%3DQueen")
    tab.locator("audio").evaluate("player => player.play()")
    tab.get_by_role("link", name="Artists").click()
    tab.get_by_role("link", name="!!!").click()
    expect(tab.locator(".title")).to_have_text(["Shanty 2"])
    tab.go_back()
    expect(tab.get_by_role("heading", name="Artists")).to_be_visible()
    expect(tab).to_have_url(f"{server.url}/artists")
    tab.go_back()
    expect(tab.locator(".title")).to_have_text(["Shanty 0"])
    expect(tab.locator("#playing audio")).to_have_js_property("paused", False)


def test_in_firefox(server, site):
    summary = "document.querySelector('[aria-busy=false] .summary')?.innerText"
    with firefox("de") as tab:
        tab.goto(server.url)
        tab.press("Control+k")
        tab.type("trim lant")
        tab.wait_for(f"() => {summary} === '1 Ergebnis für trim lant'")
        for key in ("ArrowDown", "Enter"):
            tab.press(key)
        tab.wait_for(f"() => location.href === '{site.url}/guide#lamps'")
        tab.go_back()
        tab.wait_for(f"() => {summary} === '1 Ergebnis für trim lant' && q.value === 'trim lant'")


def test_an_album_has_only_its_own_artists_tracks(tab):
    search(tab, "latifah")
    tab.get_by_role("link", name="Shore").click()
    expect(tab.locator(".title")).to_have_text(["Shanty 1"])
    expect(tab.get_by_role("link", name="Remove this filter")).to_have_count(2)
