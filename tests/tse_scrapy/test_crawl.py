"""What a crawl stores, whatever answers first and wherever it is cut off."""

import random
import sqlite3
from contextlib import closing

import pytest

from tests.tse_scrapy.crawling import depths, explanation, figures, stored
from tests.tse_scrapy.simulation import SITE, Web, random_pages
from tse_common.errors import TseError
from tse_common.pages import QUEUE, read_crawl_record
from tse_scrapy.items import JobResult, NoPage
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.states import State


def flat(count):
    pages = {f"/{n}": [] for n in range(count)}
    return {"/": list(pages), **pages}


@pytest.mark.parametrize("order", ["bfs", "dfs"])
@pytest.mark.parametrize("seed", range(10))
def test_depths_are_those_of_a_breadth_first_search(tmp_path, seed, order):
    web = Web(tmp_path, random_pages(seed), seed)
    web.crawl(depth=2 + seed % 5, order=order)
    assert depths(tmp_path) == web.true_depths(2 + seed % 5)


@pytest.mark.parametrize("seed", range(5))
def test_a_crawl_that_is_cut_off_again_and_again_ends_the_same(tmp_path, seed):
    web, chance = Web(tmp_path, random_pages(seed), seed), random.Random(seed)
    while not web.crawl(stop_after=chance.randint(1, 8), depth=5, order=chance.choice(["bfs", "dfs"])):
        stored(tmp_path)
    assert depths(tmp_path) == web.true_depths(5)


@pytest.mark.parametrize("seed", range(10))
def test_a_refresh_finds_the_depths_of_a_site_that_has_changed(tmp_path, seed):
    web = Web(tmp_path, random_pages(seed), seed)
    web.crawl(depth=50)
    numbers = {path: page.number for path, page in stored(tmp_path).items()}
    web.pages |= dict(random.Random(seed).sample(list(random_pages(seed + 100).items()), 12))
    web.crawl(prune=1)
    assert web.true_depths(50).items() <= depths(tmp_path).items()
    assert all(isinstance(web.pages[path], list) for path in depths(tmp_path))
    assert all(stored(tmp_path)[path].number == number for path, number in numbers.items())


def test_a_larger_depth_fetches_only_what_is_new(tmp_path):
    web = Web(tmp_path, {"/": ["/a"], "/a": ["/b"], "/b": ["/c"], "/c": []})
    web.crawl(depth=1)
    web.crawl(depth=2)
    assert web.fetched == ["/b"]


def test_depth_first_takes_the_last_link_first(tmp_path):
    web = Web(tmp_path, {"/": ["/a", "/b"], "/a": ["/a1"], "/b": ["/b1", "/b2"]})
    web.crawl(order="dfs", concurrency=1)
    assert web.fetched == ["/", "/b", "/b2", "/b1", "/a", "/a1"]


def test_a_stored_page_that_lost_its_links_is_kept_checked_and_followed(tmp_path):
    web = Web(tmp_path, {"/": ["/lone", "/a"], "/lone": [], "/a": ["/b"], "/b": ["/c"], "/c": []})
    web.crawl(depth=3)
    web.pages |= {"/": ["/a"], "/lone": ["/new", "/c"], "/new": []}
    web.crawl()
    assert depths(tmp_path) == {"/": 0, "/lone": 1, "/a": 1, "/b": 2, "/new": 2, "/c": 3}


@pytest.mark.parametrize(
    ("change", "arguments", "stays"),
    [
        ({"/1": State.GONE}, {}, False),
        ({"/1": "/2"}, {}, False),
        ({"/robots.txt": "User-agent: *\nDisallow: /1"}, {}, False),
        ({}, {"exclude": "/1$"}, False),
        ({"/1": State.FAILED}, {}, True),
        ({"/1": State.LOGIN}, {}, False),
        ({"/robots.txt": State.FAILED}, {}, True),
        ({}, {"depth": 0}, True),
    ],
)
def test_what_makes_a_page_go_and_that_it_can_come_back(tmp_path, change, arguments, stays):
    web = Web(tmp_path, flat(3))
    web.crawl()
    before = stored(tmp_path)
    web.pages |= change
    web.crawl(**arguments)
    assert bool(stored(tmp_path)["/1"].body) is stays
    web.pages = flat(3)
    web.crawl(exclude="", depth=2)
    assert stored(tmp_path) == before


@pytest.mark.parametrize(("size", "going", "held"), [(20, 10, 0), (20, 11, 11), (60, 12, 0), (60, 13, 13)])
def test_many_pages_go_at_once_only_when_that_is_confirmed(tmp_path, size, going, held):
    web = Web(tmp_path, flat(size))
    web.crawl()
    web.pages |= {f"/{n}": "/" for n in range(going)}
    assert web.crawl().held == held
    assert len(depths(tmp_path)) == size + 1 - going + held
    web.crawl(prune=1)
    assert len(depths(tmp_path)) == size + 1 - going


def test_the_links_of_a_page_are_found_again_after_an_expired_login(tmp_path):
    site = {**flat(20), "/0": ["/deep"], "/deep": []}
    web = Web(tmp_path, dict(site))
    web.crawl(depth=1)
    web.pages |= {f"/{n}": "/" for n in range(20)}
    web.crawl()
    web.pages = site
    web.crawl()
    web.crawl(depth=2)
    assert depths(tmp_path)["/deep"] == 2


def test_max_pages_is_met_exactly_without_fetching_more_and_can_be_raised(tmp_path):
    web = Web(tmp_path, {**flat(30), "/0": State.GONE, "/1": "/2"})
    web.crawl(max_pages=5)
    assert (len(depths(tmp_path)), len(web.fetched)) == (5, 7)
    assert "--max-pages 6" in explanation(tmp_path, f"{SITE}/29")
    web.crawl(max_pages=8)
    assert (len(depths(tmp_path)), len(web.fetched)) == (8, 3)
    web.crawl()
    assert len(depths(tmp_path)) == 8


def test_other_hosts_are_limited_in_number_and_in_pages(tmp_path):
    hosts = [f"http://host{n}.test" for n in range(4)]
    pages = {"/": [f"{host}/a{n}" for n, host in enumerate(hosts)]}
    for n, host in enumerate(hosts):
        pages |= {f"{host}/a{n}": [f"/b{n}"], f"{host}/b{n}": [f"/c{n}"], f"{host}/c{n}": []}
    Web(tmp_path, pages).crawl(depth=9, scope="any", max_hosts=3, max_pages_per_host=2)
    assert set(depths(tmp_path)) == {"/", "/a0", "/b0", "/a1", "/b1"}


def test_chains_and_loops_of_redirects_end(tmp_path):
    chain = {f"/r{n}": f"/r{n + 1}" for n in range(50)}
    web = Web(tmp_path, {"/": ["/r0", "/a", "/self"], "/a": "/b", "/b": "/a", "/self": "/self", **chain})
    web.crawl()
    assert "too many redirects" in explanation(tmp_path, f"{SITE}/r0")
    assert "loop" in explanation(tmp_path, f"{SITE}/a")
    assert "loop" in explanation(tmp_path, f"{SITE}/self")
    assert len(web.fetched) < 25


def test_a_host_that_is_down_is_given_up_but_one_with_broken_pages_is_not(tmp_path):
    web = Web(tmp_path, flat(200) | {f"/{n}": State.FAILED for n in range(100)})
    web.crawl()
    assert len(depths(tmp_path)) == 101
    with web.open() as crawl:
        web.run(crawl, stop_after=len(web.fetched) + 1)
        web.pages, web.fetched = dict.fromkeys([*web.pages, "/robots.txt"], State.FAILED), []
        for visit in list(crawl.frontier.in_flight.values()):
            web.deliver(crawl, visit.job)
        assert web.run(crawl)
    assert len(web.fetched) < 100
    assert len(depths(tmp_path)) == 101


def test_a_seed_that_turns_out_to_be_a_folder_narrows_the_path(tmp_path):
    web = Web(tmp_path, {"/docs": "/docs/", "/docs/": ["a", "/blog"], "/docs/a": [], "/blog": []})
    for _ in range(2):
        web.crawl(seed=f"{SITE}/docs", scope="path")
        assert set(depths(tmp_path)) == {"/docs/", "/docs/a"}


@pytest.mark.parametrize("loss", ["queue", "file", "end of file", "last commit"])
def test_what_a_crash_or_a_user_destroyed_comes_back_under_its_number(tmp_path, loss):
    web = Web(tmp_path, flat(5))
    web.crawl()
    before = stored(tmp_path)
    if loss == "last commit":
        with closing(sqlite3.connect(tmp_path / QUEUE)) as db, db:
            db.execute("DELETE FROM pages WHERE number > 3")
    elif loss == "end of file":
        (tmp_path / "3").write_bytes((tmp_path / "3").read_bytes()[:-2])
    else:
        (tmp_path / (QUEUE if loss == "queue" else "3")).unlink()
    web.crawl(seed="")
    assert stored(tmp_path) == before


def test_a_damaged_queue_is_named_with_the_way_out(tmp_path):
    web = Web(tmp_path, flat(5))
    web.crawl()
    whole = (tmp_path / QUEUE).read_bytes()
    for damaged in (b"no database" * 500, whole[:5000], whole[:4096] + b"\xff" * (len(whole) - 4096)):
        (tmp_path / QUEUE).write_bytes(damaged)
        for use in (web.crawl, lambda: figures(tmp_path), lambda: read_crawl_record(tmp_path)):
            with pytest.raises(TseError, match=r"is damaged .* Delete it"):
                use()


def test_a_purged_host_stays_out_until_the_next_refresh(tmp_path):
    web = Web(tmp_path, flat(50))
    web.crawl(stop_after=3)
    with CrawlQueue.open(tmp_path) as queue:
        assert queue.purge("localhost") == 48
    assert "purged" in explanation(tmp_path, f"{SITE}/49")
    web.crawl()
    assert len(depths(tmp_path)) == 51


def test_the_host_with_the_highest_priority_is_asked_first(tmp_path):
    web = Web(tmp_path, {"/": [f"http://{name}.test/" for name in "abc"]})
    with web.open(allow="a.test,b.test,c.test") as crawl:
        for _ in ("robots.txt", "the seed"):
            web.deliver(crawl, crawl.take().job)
        crawl.queue.prioritize("b.test", 5)
        crawl.queue.prioritize("a.test", -1)
        crawl.frontier.load_controls()
        assert [visit.entry.host for visit in iter(crawl.take, None)] == [
            "b.test:80",
            "c.test:80",
            "a.test:80",
        ]


def test_only_a_link_from_a_private_page_may_lead_to_a_private_address(tmp_path):
    pages = {"/": ["http://public.test/"], "http://public.test/": ["http://inner.test/", f"{SITE}/admin"]}
    web, guarded = Web(tmp_path, pages), {}
    with web.open(scope="any", max_hosts=9) as crawl:
        while crawl.has_work() and (visit := crawl.take()):
            guarded[visit.job.url] = visit.job.public_only
            job = visit.job
            private = "public" not in job.url
            outcome = NoPage(State.PRIVATE) if private and job.public_only else web.answer(job)
            crawl.record(JobResult(job.ticket, job.url, outcome, private_address=private))
    assert {url for url, public_only in guarded.items() if public_only} == {
        "http://inner.test/robots.txt",
        f"{SITE}/admin",
    }
    assert "http://inner.test/ was left out: at a private address" in explanation(
        tmp_path, "http://inner.test/"
    )
