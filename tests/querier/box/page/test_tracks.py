"""Artists, albums and the player on the search page."""

import re

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    search,
)
from tests.servers import eventually

pytestmark = pytest.mark.slow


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


def test_an_album_has_only_its_own_artists_tracks(tab):
    search(tab, "latifah")
    tab.get_by_role("link", name="Shore").click()
    expect(tab.locator(".title")).to_have_text(["Shanty 1"])
    expect(tab.get_by_role("link", name="Remove this filter")).to_have_count(2)
