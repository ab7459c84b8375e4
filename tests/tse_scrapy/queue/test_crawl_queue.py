import sqlite3
import time
from contextlib import closing

import pytest

from tests.tse_scrapy.crawling import figures
from tests.tse_scrapy.simulation import Web
from tse_common.errors import TseError
from tse_common.pages import QUEUE
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.queue.crawl_queue import noting_failure
from tse_scrapy.report.status import failures, history, status
from tse_scrapy.states import State

A, B = "https://a.test", "http://b.test:8080"


@pytest.fixture
def queue(tmp_path):
    with CrawlQueue.open(tmp_path, create=True) as queue:
        for url in (f"{A}/1", f"{B}/1", f"{A}/2"):
            queue.push(url)
        yield queue


def urls(entries):
    return [entry.url for entry in entries]


def test_push_says_whether_a_url_is_new_in_any_spelling(queue):
    assert queue.push(f"{A}/~x")
    assert not queue.push("HTTPS://A.TEST:443/a/../%7ex#top")
    assert queue.size() == 4


def test_pop_takes_the_shallowest_and_then_the_oldest(queue):
    queue.push(f"{A}/deep", depth=2)
    queue.push(f"{A}/near", depth=5)
    queue.push(f"{A}/near", depth=1)
    assert urls(iter(queue.pop, None)) == [f"{A}/1", f"{B}/1", f"{A}/2", f"{A}/near", f"{A}/deep"]


@pytest.mark.parametrize("host", ["b.test", "B.test:8080", B])
def test_pop_for_one_host(queue, host):
    assert queue.pop(host).url == f"{B}/1"
    assert queue.pop(host) is None
    assert (queue.size(), queue.size("a.test"), queue.size("b.test:1")) == (2, 2, 0)


def test_a_url_is_still_to_crawl_until_it_is_finished(queue, tmp_path):
    done, _taken = queue.pop(), queue.pop()
    queue.finish(done, links=[f"{A}/3"])
    with CrawlQueue.open(tmp_path) as other:
        assert urls(other.crawled()) == [f"{A}/1"]
        assert urls(other.to_crawl()) == [f"{B}/1", f"{A}/2", f"{A}/3"]
        assert other.find(f"{A}/3").depth == 1


def test_purge_and_clear_drop_only_what_is_still_to_crawl(queue):
    queue.finish(queue.pop())
    assert queue.purge("a.test") == 1
    assert urls(queue.to_crawl()) == [f"{B}/1"]
    assert queue.clear() == 1
    assert (queue.size(), urls(queue.crawled())) == (0, [f"{A}/1"])


def test_counts_in_a_time_window(queue):
    queue.finish(queue.pop())
    between = time.time()
    queue.finish(queue.pop(), links=[f"{A}/3"])
    assert (queue.seen("a.test"), queue.seen("a.test", since=between)) == (3, 1)
    assert (queue.processed(), queue.processed(until=between), queue.processed("b.test")) == (2, 1, 1)


def test_figures_for_each_host(queue):
    queue.finish(queue.pop(), links=[f"{A}/broken"])
    queue.finish(queue.find(f"{A}/broken"), State.GONE, "HTTP 404")
    report = status(queue)
    assert (report["to_crawl"], report["crawled"], report["errors"], report["running"]) == (2, 2, 1, False)
    assert [(host["host"], host["to_crawl"], host["processed"]) for host in report["hosts"]] == [
        ("a.test:443", 1, 2),
        ("b.test:8080", 1, 0),
    ]
    assert failures(queue) == [{"url": f"{A}/broken", "reason": "HTTP 404", "linked_from": f"{A}/1"}]
    assert sum(history(queue, 60)) == 2


@pytest.mark.parametrize(
    ("steer", "cause"),
    [
        (lambda queue: queue.steer(delay=-1), "delay"),
        (lambda queue: queue.steer(delay=float("nan")), "delay"),
        (lambda queue: queue.steer(concurrency=0), "concurrency"),
        (lambda queue: queue.prioritize("c.test", 1), "no host c.test"),
        (lambda queue: queue.prioritize("a.test", 10**30), "priority"),
        (lambda queue: queue.purge("' OR 1 --"), "not a host"),
    ],
)
def test_a_bad_control_is_refused(queue, steer, cause):
    with pytest.raises(TseError, match=cause):
        steer(queue)


def test_a_queue_of_a_newer_version_is_refused(queue, tmp_path):
    with closing(sqlite3.connect(tmp_path / QUEUE)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(TseError, match="newer"), CrawlQueue.open(tmp_path):
        pass


def test_a_second_crawler_does_not_mark_the_first_ones_run_as_failed(tmp_path):
    web = Web(tmp_path, {"/": []})
    with web.open() as first:
        web.run(first)
        first.end()
        with pytest.raises(TseError, match="already running"), noting_failure(tmp_path):
            web.crawl()
    assert figures(tmp_path)["ending"]["state"] == "finished"
