import json
import pickle

import pytest

from indexer.audio.tracks import find_tracks, merge_tracks
from indexer.audio.wrappers import parse_wrapper
from tse_common.errors import TseError
from tse_common.kinds.audio import Track
from tse_common.kinds.feed import MAX_FEED_TAGS
from tse_common.pages import Facts, Page

WRAPPER = """
url = '/albums/'
track = 'li'
media = 'a'
title = '.name'
artist = '@data-by'
album = 'h1'
"""
ALBUM = """<h1>Harbour  Songs</h1><ol>
<li data-by="Ada"><span class="name">Low <b>Tide</b></span> <a href="1.mp3">get</a>
<li><a href="/2.mp3">get</a>
<li>Not released</ol>"""


def tracks(body, *wrappers, url="http://h/albums/a", content_type="text/html"):
    mentions, warnings = find_tracks(Page(url, body.encode(), Facts(content_type)), wrappers)
    assert warnings == []
    return [track._replace(number=0) for _, track in merge_tracks(mentions, {})]


def json_ld(*blocks):
    return "".join(f'<script type="application/ld+json">{json.dumps(block)}</script>' for block in blocks)


@pytest.mark.parametrize("text", [WRAPPER, WRAPPER.replace("\n", "\r\n").replace("title", "Title")])
def test_a_users_wrapper_reads_its_own_pages(text):
    wrapper = pickle.loads(pickle.dumps(parse_wrapper(text, "shop.toml")))
    assert tracks(ALBUM, wrapper) == [
        Track("http://h/2.mp3", "2", "", "Harbour Songs"),
        Track("http://h/albums/1.mp3", "Low Tide", "Ada", "Harbour Songs"),
    ]
    assert tracks(ALBUM, wrapper, url="http://h/news") == []


def test_the_track_element_may_be_the_link_itself():
    wrapper = parse_wrapper("url = '.'\ntrack = 'a.song'\nmedia = '@href'\ntitle = 'a'", "links.toml")
    assert tracks('<a class="song" href="/1">One</a><a class="song" href="/2">Two</a>', wrapper) == [
        Track("http://h/1", "One"),
        Track("http://h/2", "Two"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("url = /albums/", "not TOML.*line 1"),
        ("", "url is missing"),
        (WRAPPER + "artiste = 'b'", "artiste is not a key"),
        (WRAPPER + "version = 2", "version must be 1"),
        (WRAPPER.replace("'h1'", "1"), "album must be text"),
        (WRAPPER.replace("/albums/", "*.html"), "not a regular expression"),
        (WRAPPER.replace(".name", "p["), r"'p\[' is not a CSS selector"),
    ],
)
def test_a_bad_wrapper_file_is_refused_with_its_name_and_the_cause(text, cause):
    with pytest.raises(TseError, match=f"shop.toml.*{cause}"):
        parse_wrapper(text, "shop.toml")


def test_audio_elements_give_their_first_source_and_their_label():
    page = """<base href="/media/"><AUDIO src="a.mp3" title="Titled"></AUDIO>
    <figure><audio><source src="b.ogg"><source src="b.mp3"></audio><figcaption>Captioned</figcaption></figure>
    <audio src="c_d.mp3">Your browser is too old</audio><audio></audio><audio src="javascript:x()"></audio>"""
    assert tracks(page) == [
        Track("http://h/media/a.mp3", "Titled"),
        Track("http://h/media/b.ogg", "Captioned"),
        Track("http://h/media/c_d.mp3", "c d"),
    ]


def test_a_recording_takes_what_it_lacks_from_its_album():
    one = {"@type": "MusicRecording", "name": "One", "audio": "/1.mp3"}
    two = {
        "@type": ["schema:MusicRecording"],
        "name": "Two",
        "url": "/2.mp3",
        "byArtist": ["Bo", {"name": "Cy"}],
    }
    silent = {"@type": "MusicRecording", "name": "Three", "url": "/three"}
    listing = {"@type": "ItemList", "itemListElement": [{"item": one}, {"item": two}, {"item": silent}]}
    album = {"@type": "MusicAlbum", "name": "Salt &amp; Sand", "byArtist": {"name": "Ada"}, "track": listing}
    assert tracks(json_ld(album)) == [
        Track("http://h/1.mp3", "One", "Ada", "Salt & Sand"),
        Track("http://h/2.mp3", "Two", "Bo, Cy", "Salt & Sand"),
    ]


def test_references_are_followed_across_blocks():
    recording = {"@type": "MusicRecording", "name": "One", "byArtist": {"@id": "#ada"}, "inAlbum": "Salt"}
    recording["associatedMedia"] = [{"contentUrl": "1.flac"}]
    page = json_ld({"@graph": [recording]}, {"@id": "#ada", "name": "Ada"})
    assert tracks(page) == [Track("http://h/albums/1.flac", "One", "Ada", "Salt")]


def test_a_wrapper_that_fails_costs_only_itself():
    good = json_ld({"@type": "MusicRecording", "audio": "/1.mp3"})
    body = f'<script type="application/ld+json">{{oops</script>{good}<audio src="/2.mp3">'
    mentions, warnings = find_tracks(Page("http://h/a", body.encode()), [])
    assert [mention.track.url for mention in mentions] == ["http://h/1.mp3", "http://h/2.mp3"]
    assert len(warnings) == 1 and "JSON-LD" in warnings[0] and "http://h/a" in warnings[0]


@pytest.mark.parametrize("content_type", ["application/rss+xml", "text/xml", ""])
def test_rss_enclosures(content_type):
    feed = """<?xml version="1.0"?><rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">
    <channel><title>Sea Talk</title><itunes:author>The Crew</itunes:author>
    <item><title>Knots &amp; ropes</title><enclosure url="/1.mp3" type="audio/mpeg"/></item>
    <item><title>Fog</title><author>bo@h.test (Bo)</author><enclosure url="/2.mp3"/></item>
    <item><title>A picture</title><enclosure url="/3.png" type="image/png"/></item></channel></rss>"""
    assert tracks(feed, content_type=content_type) == [
        Track("http://h/1.mp3", "Knots & ropes", "The Crew", "Sea Talk"),
        Track("http://h/2.mp3", "Fog", "Bo", "Sea Talk"),
    ]


def test_atom_enclosures():
    feed = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Sea Talk</title><entry>
    <title type="html">&lt;b>Fog&lt;/b></title><author><name>Bo</name></author>
    <link rel="enclosure" type="audio/ogg" href="2.ogg"/></entry></feed>"""
    assert tracks(feed, url="gemini://h/talk/atom.xml", content_type="application/atom+xml") == [
        Track("gemini://h/talk/2.ogg", "Fog", "Bo", "Sea Talk")
    ]


def test_a_feed_past_the_limit_is_reported():
    body = b"<rss>" + b"<enclosure/>" * MAX_FEED_TAGS
    mentions, (warning,) = find_tracks(Page("http://h/feed", body), [])
    assert mentions == [] and "500,000 tags" in warning
