"""The box on a static host, under a base path and the strictest policy, in Chromium and in Firefox."""

import json

import pytest
from playwright.sync_api import expect

from tests.querier.box.firefox import firefox
from tests.querier.box.harbour import HIGHLIGHTED, settled, static_host, type_query, until
from tests.servers import page
from tests.web import accessibility_faults, tab_in
from tse.building import run_command

pytestmark = pytest.mark.slow

POLICY = "default-src 'none'; script-src 'self'; connect-src 'self'; require-trusted-types-for 'script'"
PAGES = {
    "index.html": ("en-US", "Club", "Welcome aboard."),
    "mooring.html": ("en", "Mooring", '<p>Berths.<h2 id="fees">Fees</h2><p>Renew your permit each spring.'),
    "porto.html": ("pt-BR", "Porto", "Os barcos ficam no cais, e cada um precisa de um permit."),
    "hafen.html": ("de", "Hafen", "Die Boote liegen am Steg, und dort gibt es auch ein permit."),
} | {f"buoy{n}.html": ("en", f"Buoy {n}", f"A buoy numbered n{n}.") for n in range(12)}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    (root / "docs").mkdir()
    for name, (language, title, body) in PAGES.items():
        html = page(f"<main>{body}</main>", title=title).replace("<html>", f'<html lang="{language}">')
        (root / "docs" / name).write_text(html)
    run_command("bundle", [root / "docs"], {"inject": True})
    with static_host(root, {"Content-Security-Policy": POLICY}) as host:
        yield host


def test_it_starts_in_its_pages_language_and_opens_a_highlighted_section(browser, host):
    with tab_in(browser) as tab:
        tab.goto(f"{host.url}/docs/hafen")
        tab.get_by_role("button", name="Suchen").click()
        type_query(tab, "permit")
        expect(tab.locator(".title")).to_have_text(["Hafen"])
        tab.get_by_role("link", name="Diesen Filter entfernen").click()
        tab.get_by_role("link", name="Mooring").click()
        expect(tab).to_have_url(f"{host.url}/docs/mooring.html#fees")
        until(tab, lambda: tab.evaluate(HIGHLIGHTED) == ["permit"])


@pytest.mark.parametrize("fragment", ["", "#fees"])
def test_a_hit_for_the_page_that_is_open_is_highlighted_too(browser, host, fragment):
    with tab_in(browser) as tab:
        tab.goto(f"{host.url}/docs/mooring.html{fragment}")
        tab.keyboard.press("/")
        type_query(tab, "berths")
        with tab.expect_event("load"):
            tab.keyboard.press("Enter")
        until(tab, lambda: tab.evaluate(HIGHLIGHTED) == ["Berths"])


@pytest.mark.parametrize(("key", "opens"), [("л", True), ("ن", True), ("t", False)])
def test_ctrl_k_works_in_a_layout_without_latin_letters(browser, host, key, opens):
    with tab_in(browser) as tab:
        tab.goto(f"{host.url}/docs/")
        tab.dispatch_event("body", "keydown", {"key": key, "code": "KeyK", "ctrlKey": True})
        assert tab.get_by_role("dialog").is_visible() == opens


@pytest.mark.parametrize(("path", "title"), [("", "Mooring"), ("porto.html", "Porto")])
def test_a_page_in_a_regional_language_starts_in_the_broadest_that_the_site_has(browser, host, path, title):
    with tab_in(browser) as tab:
        tab.goto(f"{host.url}/docs/{path}")
        tab.keyboard.press("/")
        type_query(tab, "permit")
        expect(tab.locator(".title")).to_contain_text([title])
        expect(tab.locator(".hit")).to_have_count(1)


def test_the_engine_loads_only_when_it_is_opened_and_a_failure_can_be_retried(browser, host):
    with tab_in(browser) as tab:
        host.requests.clear()
        # A route that is set after the page has loaded can miss its next request.
        tab.route("**/search.js*", lambda route: route.abort())
        tab.goto(f"{host.url}/docs/")
        assert [path for path in host.paths if "/tse/" in path] == ["/docs/tse/embed.js"]
        tab.keyboard.press("/")
        type_query(tab, "permit")
        expect(tab.locator(".problem")).to_contain_text("cannot be reached")
        tab.unroute_all()
        tab.keyboard.press("Enter")
        expect(tab.locator(".title")).to_contain_text("Mooring")


def test_the_bundle_has_a_full_page_at_an_address_that_can_be_shared(browser, host):
    with tab_in(browser, locale="fr") as tab:
        tab.goto(f"{host.url}/docs/tse/")
        type_query(tab, "buoy\n")
        tab.get_by_role("link", name="Suivant").click()
        expect(tab).to_have_url(f"{host.url}/docs/tse/?q=buoy&page=2")
        tab.reload()
        settled(tab)
        expect(tab.locator(".hit")).to_have_count(2)
        expect(tab).to_have_title("buoy · Rechercher sur ce site")
        assert accessibility_faults(tab) == []
        tab.go_back()
        expect(tab.locator(".hit")).to_have_count(10)
        tab.goto(f"{host.url}/docs/tse/?q=buoy&page=99&filter=colour%3Dred")
        tab.get_by_role("link", name="Retirer ce filtre").click()
        expect(tab.locator(".hit")).to_have_count(10)


def test_in_firefox(host):
    def in_box(selector):
        return f"document.querySelector('tse-search')?.shadowRoot.querySelector({json.dumps(selector)})"

    with firefox() as tab:
        tab.goto(f"{host.url}/docs/")
        tab.press("Control+k")
        tab.type("renew permt")
        tab.wait_for(f"() => {in_box('[aria-busy=false] .snippet')}?.textContent.includes('each spring')")
        tab.press("Enter")
        assert tab.wait_for(f"() => ({HIGHLIGHTED})().join(' ')") == "Renew permit"
        tab.go_back()
        tab.wait_for(f"() => {in_box('dialog[open] #q')}?.value === 'renew permt' && !!{in_box('.hit')}")
        tab.goto(f"{host.url}/docs/hafen.html")
        tab.wait_for(f"() => {in_box('#opener')}.textContent.includes('Suchen')")
