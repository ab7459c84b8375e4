"""The page and the box in the visitor's language."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import PHONE, harbour_index, type_query
from tests.querier.web.serving import served
from tests.web import accessibility_faults, scrolls_sideways, tab_in


@pytest.fixture(scope="module")
def server(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    (folder / "messages.toml").write_text('[de]\nclose = "Zumachen"\n[sv]\nsearch = "Sök"')
    with served(harbour_index(folder, site), messages=folder / "messages.toml") as server:
        for language in ("de", "sv", "tlh", "not_a tag"):
            script = f'<script src="{server.url}/embed.js" defer></script>'
            site.routes[f"/{language[:3]}"] = f'<!doctype html><html lang="{language}">{script}'
        yield server


def test_the_page_follows_the_browser_without_javascript(server):
    reply = server.get("/", {"Accept-Language": "xx, de-AT;q=0.8"}, q="regatta or diesel")
    assert '<html lang="de-at" dir="ltr">' in reply.text
    assert all(text in reply.text for text in ("3 Ergebnisse für", "02.06.2024", "Englisch", "Suchtipps"))
    assert "accept-language" in reply.headers["Vary"].lower()
    assert 'dir="rtl"' in server.get("/artists", {"Accept-Language": "ar"}).text


@pytest.mark.parametrize(
    ("header", "language"), [("en;q=0.5, fr ; q=0.8", "fr"), ("*, ja;q=0, ;;, nl;q=x", "en"), ("", "en")]
)
def test_the_most_wanted_language_is_taken(server, header, language):
    assert f'<html lang="{language}"' in server.get("/guide", {"Accept-Language": header}).text


def test_artists_are_listed_under_their_plain_first_letter(server):
    listed = re.findall("<h2>(.)</h2>|<bdi>([^<]*)</bdi></a>\\s*<span", server.get("/artists").text)
    names = [unescape(letter or artist) for letter, artist in listed]
    assert names[2:] == ["E", 'Émile "Salt" Ray', "Q", "Queen", "Queen Latifah", "#", "!!!"]


def test_places_to_start_are_in_the_visitors_language(server):
    places = re.findall("<bdi>([^<]*)</bdi></a>", server.get("/", {"Accept-Language": "de"}).text)
    assert {"Engine de", "Mooring de", "Radio de"} <= set(places)
    assert "Engine en" not in places


@pytest.mark.slow
def test_the_box_follows_its_page_and_loads_only_that_language(browser, server, site):
    with tab_in(browser, locale="fr") as tab:
        asked = []
        tab.on("request", lambda request: asked.extend(re.findall(r"([\w-]+)\.json", request.url)))
        tab.goto(f"{site.url}/de")
        tab.get_by_role("button", name="Suchen").click()
        type_query(tab, "diesel")
        expect(tab.get_by_role("status")).to_contain_text("1 Ergebnis für diesel. Das erste ist Engine de.")
        tab.get_by_role("button", name="Zumachen").click()
        assert asked == ["de"]
        tab.evaluate("document.documentElement.lang = 'ja'")  # As a router does.
        expect(tab.get_by_role("button", name="検索")).to_be_visible()
        for path, label in (("/sv", "Sök"), ("/tlh", "Search"), ("/not", "Search")):
            tab.goto(site.url + path)
            tab.get_by_role("button", name=label).click()
            type_query(tab, "regatta")
            expect(tab.locator("time")).to_have_count(2)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["de", "ar", "ja"])
def test_a_phone_has_the_first_hit_near_the_top_and_chips_that_can_be_tapped(browser, server, language):
    with tab_in(browser, locale=language, **PHONE) as tab:
        tab.goto(f"{server.url}/?q=diesel+or+regatta+or+shanty")
        assert tab.locator(".hit").first.bounding_box()["y"] < 320
        assert tab.locator(".facet a").first.bounding_box()["height"] >= 44
        assert not scrolls_sideways(tab)
        assert accessibility_faults(tab) == []
