"""PDFs, text and audio, from the crawl to the hit."""

import json

import pytest

from tests import media
from tests.commands import tse
from tests.servers import Answer, Website, linking, page
from tests.tse_scrapy.crawling import crawl

LARGE = 40_000_000  # Over the limit on a body.


def hits(pages, query):
    return json.loads(tse("query", f"{pages}.index", "--json", "-q", query).stdout)["hits"]


def with_ranges(file):
    def answer(asked):
        if "Range" not in asked.headers:
            return Answer(file, type="application/octet-stream")
        first, last = map(int, asked.headers["Range"].removeprefix("bytes=").split("-"))
        return Answer(file[first : last + 1], 206, {"Content-Range": f"bytes {first}-{last}/{len(file)}"})

    return answer


@pytest.mark.slow
def test_documents_are_found_and_an_unreadable_one_costs_only_itself(tmp_path):
    routes = {
        "/report": Answer(media.pdf("Cover", "Harbour dues", title="Annual report"), type="application/pdf"),
        "/locked.pdf": Answer(media.pdf("dues", locked=True), type="application/pdf"),
        "/notes.txt": Answer("Notes\ndues".encode("utf-16"), type="text/plain"),
        "/README.md": Answer("# Read me\n[More](more.md)", type="text/plain"),
    }
    more = {"/more.md": Answer("# More\n*dues*", type="text/markdown")}
    with Website({"/": linking(*routes)} | routes | more) as site:
        crawl(seed=site.url, out=tmp_path / "p", also="pdf,text")
    assert "1 found by name" in tse("index", tmp_path / "p").stderr
    assert "password" in tse("queue", tmp_path / "p", "why", f"{site.url}/locked.pdf").stdout
    assert {hit["title"]: hit["link"].removeprefix(site.url) for hit in hits(tmp_path / "p", "dues")} == {
        "Annual report": "/report#page=2",
        "Notes": "/notes.txt",
        "More": "/more.md#more",
    }


@pytest.mark.slow
def test_tags_are_read_wherever_they_lie_and_little_is_stored(tmp_path):
    routes = {
        "/a.mp3": Answer(media.mp3(size=LARGE), type="audio/mpeg"),
        "/b.mp3": with_ranges(media.old_mp3(size=LARGE)),
        "/c.m4a": with_ranges(media.m4a(size=LARGE)),
        "/d.m4a": Answer(media.m4a(size=3_000_000), type="audio/mp4"),
        "/e.flac": with_ranges(media.flac(cover=2_000_000)),
        "/f.ogg": Answer(media.ogg(cover=500_000), type="audio/ogg"),
    }
    radio = {"/radio": lambda asked: Answer(iter(media.untagged_mp3, None), type="audio/mpeg")}
    with Website({"/": page('<a href="/radio">Night shift</a>', *routes)} | routes | radio) as site:
        crawl(seed=site.url, out=tmp_path / "p", also="audio")
    assert max(file.stat().st_size for file in (tmp_path / "p").glob("[0-9]*")) < 200_000
    tse("index", tmp_path / "p")
    found = {
        hit["url"]: (hit["title"], hit["artist"], hit["album"]) for hit in hits(tmp_path / "p", "artist:a*")
    }
    assert found == {site.url + path: media.TAGS for path in routes}
    assert [hit["url"] for hit in hits(tmp_path / "p", "title:night")] == [f"{site.url}/radio"]


@pytest.mark.slow
def test_feeds_and_players_are_followed_and_a_new_wrapper_needs_no_crawl(tmp_path):
    feed = '<rss><channel><item><title>Fog</title><enclosure url="/fog.mp3"/></item></channel></rss>'
    body = '<audio src="/tide.ogg"></audio><p data-file="/far.mp3"><b>Far</b> by <i>Bo</i></p>'
    routes = {
        "/": page(body, head='<link rel="alternate" type="application/rss+xml" href="/feed">'),
        "/feed": Answer(feed, type="application/rss+xml"),
        "/fog.mp3": Answer(media.mp3(("", "Bea")), type="audio/mpeg"),
        "/tide.ogg": Answer(media.ogg(("Tide", "Ben", "")), type="audio/ogg"),
    }
    with Website(routes) as site:
        crawl(seed=site.url, out=tmp_path / "p", also="audio")
    (tmp_path / "own.toml").write_text("url='/'\ntrack='p'\nmedia='@data-file'\ntitle='b'\nartist='i'")
    tse("index", tmp_path / "p", "--wrapper", tmp_path / "own.toml")
    found = [(hit["title"], hit["artist"]) for hit in hits(tmp_path / "p", "artist:b*")]
    assert sorted(found) == [("Far", "Bo"), ("Fog", "Bea"), ("Tide", "Ben")]
