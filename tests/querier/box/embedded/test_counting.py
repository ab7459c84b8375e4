"""What the box and the page report to a server that is behind a proxy."""

import re

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    hold_results,
    type_query,
    until,
)
from tests.querier.web.serving import listed
from tests.servers import Answer, eventually

pytestmark = pytest.mark.slow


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


def test_a_dead_track_leaves_the_artists(server, site):
    assert "Latifah" in server.get("/artists").text
    site.routes["/1.mp3"] = Answer(status=404)
    server.get("/open", url=f"{site.url}/1.mp3")
    eventually(lambda: "Latifah" not in server.get("/artists").text)
