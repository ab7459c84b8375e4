"""Opening the box on another site's pages, searching, and going to a hit."""

import gzip
import time

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    HIGHLIGHTED,
    hold_results,
    type_query,
    until,
)
from tests.servers import Answer

pytestmark = pytest.mark.slow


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


def test_a_full_page_links_to_itself_for_results_and_to_the_server_for_tips(tab, visit, site, public_url):
    visit(tab, "/help/find", head='<base href="/">', body="<tse-search page></tse-search>")
    type_query(tab, "diesel")
    assert tab.locator(".facets a").first.evaluate("link => link.href").startswith(f"{site.url}/help/find?")
    tab.get_by_role("searchbox").fill("qqqqzzzz")
    expect(tab.locator(".aside a")).to_have_attribute("href", f"{public_url}guide")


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


def test_it_knows_its_page_with_or_without_html(tab, visit, site):
    visit(tab, "/v1/de/radio.html")
    tab.keyboard.press("/")
    type_query(tab, "diesel")
    expect(tab.locator(".title a")).to_have_attribute("href", f"{site.url}/v1/de/engine")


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
