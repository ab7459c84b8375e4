"""Crawling capsules."""

import json
import time

import pytest

from tests import media
from tests.capsules import Capsule, Unclosed, gemtext, jetforce
from tests.commands import tse
from tests.servers import Website, page
from tests.tse_scrapy.crawling import crawl, refusal, stored


def failed(folder):
    return tse("queue", folder, "failed").stdout


def links(*paths):
    return gemtext(*(f"=> {path}" for path in paths))


@pytest.mark.slow
def test_a_capsule_on_jetforce_is_crawled_and_searched(tmp_path):
    root = tmp_path / "root"
    (root / "log").mkdir(parents=True)
    (root / "index.gmi").write_text("# Home\n=> log The log\n=> absent.gmi\n=> song.m4a\n")
    (root / "log" / "première entrée.gmi").write_text("# Landfall\nWe saw puffins.\n")
    (root / "song.m4a").write_bytes(media.m4a(size=600_000))
    with jetforce(root) as url:
        crawl(out=tmp_path / "pages", seed=url, also="audio")
    assert set(stored(tmp_path / "pages")) == {
        "/",
        "/log/",
        "/log/premi%C3%A8re%20entr%C3%A9e.gmi",
        "/song.m4a",
    }
    tse("index", tmp_path / "pages")
    answer = json.loads(tse("query", tmp_path / "pages.index", "--json", "-q", "puffin or artist:ada").stdout)
    assert {hit["title"] for hit in answer["hits"]} == {"Landfall", media.TAGS[0]}


def test_every_status(tmp_path):
    kept = {
        "/no-meta": "20\r\n# Bare",
        "/odd-success": "29 text/gemini\r\n# Odd",
        "/busy": ["44 Easy now\r\n", "44 0\r\n", gemtext("patience")],
        "/hiccup": ["41 Down\r\n", gemtext("back")],
    }
    lost = {f"/{status}": f"{status} Sorry\r\n" for status in (10, 11, 40, 43, 50, 51, 52, 53, 59, 60, 62)}
    hops = {f"/hop{n}": f"3{n % 2} hop{n + 1}\r\n" for n in range(5)} | {"/hop5": gemtext("far")}
    too_many = {f"/skip{n}": f"30 /skip{n + 1}\r\n" for n in range(9)}
    others = {"/picture": "20 image/png\r\nPNG", "/nowhere": "30\r\n"}
    home = {"/": links(*kept, *lost, *others, "/hop0", "/skip0")}
    with Capsule(home | kept | lost | hops | too_many | others) as capsule:
        crawl(out=tmp_path, seed=capsule.url, depth=1)
    assert set(stored(tmp_path)) == {"/", "/hop5", *kept}
    assert "/skip6" not in capsule.paths
    assert (capsule.paths.count("/50"), capsule.paths.count("/40") > 1) == (1, True)
    reasons = failed(tmp_path)
    assert all(f"Gemini {path[1:]}" in reasons for path in lost)


@pytest.mark.parametrize("meta", ["2", "Rate limit exceeded, wait 2 seconds."])
@pytest.mark.slow
def test_a_wait_that_the_server_names_is_kept(tmp_path, meta):
    def rate_limited():
        asked_at.append(time.monotonic())
        yield gemtext("at last") if asked_at[-1] - asked_at[0] >= 2 else f"44 {meta}\r\n"

    asked_at = []
    with Capsule({"/": rate_limited}) as capsule:
        crawl(out=tmp_path, seed=capsule.url)
    assert (len(asked_at), set(stored(tmp_path))) == (2, {"/"})


def test_robots_rules_for_all_our_agents_hold_together(tmp_path):
    agents = ("*", "indexer", "tse", "archiver")
    rules = "".join(f"User-agent: {agent}\nDisallow: /{n}\n\n" for n, agent in enumerate(agents))
    with Capsule({"/robots.txt": f"20 text/plain\r\n{rules}", "/": links("/0", "/1", "/2", "/3")}) as capsule:
        crawl(out=tmp_path, seed=capsule.url)
    assert capsule.paths == ["/robots.txt", "/", "/3"]


@pytest.mark.slow
def test_a_changed_certificate_is_refused_until_it_is_accepted(tmp_path):
    with Capsule({"/": [gemtext("old"), gemtext("new")]}) as capsule:
        crawl(out=tmp_path, seed=capsule.url)
        capsule.change_certificate()
        capsule.requests.clear()
        assert f"trust={capsule.host}" in refusal(out=tmp_path)
        assert (capsule.requests, stored(tmp_path)["/"].body) == ([], b"old\n")
        crawl(out=tmp_path, trust=capsule.host)
        capsule.change_certificate()
        assert "certificate" in refusal(out=tmp_path)
    assert stored(tmp_path)["/"].body == b"new\n"


@pytest.mark.slow
def test_streams_silence_and_broken_replies_each_cost_one_page(tmp_path):
    def stream(chunk, pause):
        yield gemtext()
        while True:
            time.sleep(pause)
            yield chunk

    bad = {
        "/flood": lambda: stream(b"x" * 65536, 0),
        "/drip": lambda: stream(b"x", 0.1),
        "/silent": lambda: time.sleep(30) or [],
        "/cut": Unclosed(gemtext("half")),
        "/http": "HTTP/1.1 400 Bad Request\r\n\r\n",
    }
    mended = [Unclosed(gemtext("half")), gemtext("whole")]
    with Capsule(bad | {"/": links(*bad, "/mended"), "/mended": mended}) as capsule:
        crawl(
            "-sDOWNLOAD_TIMEOUT=3",
            "-sDOWNLOAD_MAXSIZE=1000000",
            "-sRETRY_TIMES=1",
            seed=capsule.url,
            out=tmp_path,
        )
    assert (set(stored(tmp_path)), stored(tmp_path)["/mended"].body) == ({"/", "/mended"}, b"whole\n")
    reasons = failed(tmp_path)
    assert all(path in reasons for path in bad)


def test_a_server_that_never_sends_close_notify_is_still_crawled(tmp_path):
    with Capsule({"/": Unclosed(links("/a")), "/a": Unclosed(gemtext("a"))}) as capsule:
        crawl(out=tmp_path, seed=capsule.url)
    assert set(stored(tmp_path)) == {"/", "/a"}


@pytest.mark.slow
def test_a_survey_of_capsules_and_websites_keeps_to_its_limits(tmp_path):
    def chain(*others):
        return {"/": links("/1", *others), "/1": links("/2"), "/2": links("/3")}

    with (
        Capsule(chain()) as third,
        Capsule(chain(third.url)) as second,
        Capsule(chain(second.url)) as first,
        Website({"/": page("web")}) as site,
    ):
        (tmp_path / "seeds.txt").write_text(f"{first.url}\n{site.url}\n")
        limits = {"max_hosts": 3, "max_pages_per_host": 2}
        crawl(out=tmp_path / "pages", seeds=tmp_path / "seeds.txt", scope="any", depth=5, **limits)
    assert first.paths == second.paths == ["/robots.txt", "/", "/1"]
    assert (site.paths, third.paths) == (["/"], [])
