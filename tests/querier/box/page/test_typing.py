"""Typing on the search page: live results, keys, the history, and what counts as a search."""

import pytest
from playwright.sync_api import expect

from tests.querier.box.firefox import firefox
from tests.querier.box.harbour import (
    hold_results,
    search,
    settled,
    type_query,
    until,
)
from tests.querier.web.serving import listed
from tests.servers import eventually

pytestmark = pytest.mark.slow


def missing(server):
    return [row["query"] for row in listed(server, "missing")]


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


def test_a_refused_query_and_a_failed_request_are_explained(tab):
    tab.get_by_role("searchbox").fill("word " * 900)
    expect(tab.get_by_role("status")).to_contain_text("too long")
    tab.route("**/results?*", lambda route: route.abort(), times=1)
    tab.get_by_role("searchbox").fill("anchor")
    expect(tab.get_by_role("status")).to_contain_text("cannot be reached")
    tab.keyboard.press("Enter")
    expect(tab.locator(".title")).to_have_text(["Anchoring"])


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
