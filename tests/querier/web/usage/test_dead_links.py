from contextlib import closing

import pytest

from querier.web.usage import dead_links
from querier.web.usage.database import Database
from tests.capsules import Capsule
from tests.commands import tse
from tests.querier.web.serving import served
from tests.servers import Answer, Website, eventually, moved, page, unused_port
from tests.web import index_pages, run_tse


@pytest.mark.parametrize(
    ("answer", "gone"),
    [(Answer(status=status), None) for status in (401, 403, 429, 500, 503)]
    + [(Answer(status=404), True), (Answer(status=410), True), (Answer(), False), (moved("/login"), False)],
)
def test_only_404_and_410_mean_gone(answer, gone):
    with Website({"/a?b": answer}) as site:
        assert dead_links.is_gone(f"{site.url}/a?b#/route") is gone
    assert site.paths == ["/a?b"]


@pytest.mark.parametrize("status", [10, 20, 30, 40, 44, 50, 51, 52, 60, "nonsense"])
def test_only_51_and_52_mean_gone_in_gemini(status):
    with Capsule({"/a": f"{status} x\r\n"}) as capsule:
        assert bool(dead_links.is_gone(f"{capsule.url}/a")) == (status in (51, 52))


def test_silence_and_a_refused_connection_mean_nothing(monkeypatch):
    monkeypatch.setattr(dead_links, "CHECK_TIMEOUT", 0.05)
    with Website({"/a": Answer(status=404, pause=5)}) as site:
        assert dead_links.is_gone(f"{site.url}/a") is None
    assert dead_links.is_gone(f"http://127.0.0.1:{unused_port()}/a") is None


def test_a_url_is_checked_once_in_a_while(tmp_path):
    with Website() as site, closing(Database(tmp_path / "index")) as database:
        links = dead_links.DeadLinks(database, lambda urls: None)
        for path in ("/a", "/a", "/a", "/b"):
            links.check_soon(site.url + path)
        eventually(lambda: len(links.urls) == 2)
    assert sorted(site.paths) == ["/a", "/b"]


@pytest.mark.slow
def test_a_dead_hit_stays_out_until_a_crawl_finds_it_again(tmp_path):
    def found():
        return [hit["url"] for hit in server.get("/api/search", q="lantern").json()["hits"]]

    pages, index = tmp_path / "pages", tmp_path / "index"
    with Website({"/": page("home", "/a"), "/a": page("lantern")}) as site:
        run_tse("crawl", "--seed", site.url, "--out", pages)
        tse("index", pages, index)
        with served(index) as server:
            del site.routes["/a"]
            opened = server.get("/open", url=f"{site.url}/a#top")
            assert (opened.status, opened.headers["Location"]) == (302, f"{site.url}/a#top")
            eventually(lambda: found() == [])
        tse("index", pages, index)
        with served(index) as server:
            assert found() == []
            site.routes["/a"] = page("lantern")
            run_tse("update", pages)
            assert eventually(found) == [f"{site.url}/a"]


def test_an_embedded_track_stays_out_after_an_update_until_its_file_is_back(tmp_path):
    def tracks():
        return [hit["url"] for hit in server.get("/api/search", q="shanty").json()["hits"] if "artist" in hit]

    with Website() as site:
        track = f"{site.url}/shanty.mp3"
        pages = {f"{site.url}/": page('<audio src="shanty.mp3"></audio>')}
        with served(index_pages(tmp_path, pages)) as server:
            assert tracks() == [track]
            server.post("/open", url=track)
            eventually(lambda: tracks() == [])
            index_pages(tmp_path, pages | {f"{site.url}/new": page("one")})
            eventually(lambda: tracks() == [] and len(site.paths) == 2)
            assert tracks() == []
            site.routes["/shanty.mp3"] = b"ID3"
            index_pages(tmp_path, pages | {f"{site.url}/new": page("two")})
            assert eventually(tracks) == [track]


def test_a_route_in_the_fragment_is_a_page_of_its_own(tmp_path):
    with Website({"/": page("shell")}) as site:
        route = f"{site.url}/#/guide"
        pages = {route: page('<p>Top.<h2 id="lamps">Lamps</h2><p>lantern')}
        with served(index_pages(tmp_path, pages)) as server:
            links = [hit["link"] for hit in server.get("/api/search", q="lantern").json()["hits"]]
            assert links == [f"{route}?id=lamps"]
            assert server.get("/open", url=links[0]).headers["Location"] == links[0]
            assert server.counts("Opened") == {route: 1}
            assert eventually(lambda: site.paths) == ["/"]


def test_only_urls_in_the_index_are_checked_or_redirected_to(tmp_path):
    script = "javascript://a/%0Aalert(1)"
    with Website() as site:
        index = index_pages(tmp_path, {f"{site.url}/a": page("one"), script: page("two")})
        with served(index) as server:
            for url in (f"{site.url}/b", f"{site.url}/a?b", f"{site.url}/a/../b", script, ""):
                assert server.get("/open", url=url).status == server.post("/open", url=url).status == 404
            assert 'href="javascript:' not in server.get("/", q="two").text
            opened = server.get("/open", url=f"{site.url}/a#\r\nSet-Cookie: a=b")
            assert "Set-Cookie" not in opened.headers
            assert eventually(lambda: site.paths) == ["/a"]
