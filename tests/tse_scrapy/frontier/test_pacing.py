"""How fast hosts are asked. Only lower bounds on waits are tested, which a slow machine cannot break."""

import threading
import time
from email.utils import formatdate

import pytest

from tests.servers import Answer, Website, eventually, in_turn, linking, page
from tests.tse_scrapy.crawling import crawl, depths, explanation, running
from tse_scrapy.config.protocols import PROTOCOLS
from tse_scrapy.frontier.pacing import Host, Pace
from tse_scrapy.queue import CrawlQueue


def wide(count, leaf=None):
    return {"/": linking(*(f"/{n}" for n in range(count))), "*": leaf or page()}


@pytest.mark.parametrize(
    ("name", "scheme", "pace"),
    [
        ("a.test:443", "https", (0.25, 2)),
        ("a.test:1965", "gemini", (1, 1)),
        ("localhost:1965", "gemini", (0, 16)),
        ("[::1]:80", "http", (0, 16)),
    ],
)
def test_the_default_pace(name, scheme, pace):
    host = Host(name, Pace(), protocol=PROTOCOLS[scheme])
    assert (host.delay, host.concurrency) == pace


@pytest.mark.parametrize(("rules", "delay"), [("", 0.3), ("User-agent: *\nCrawl-delay: 0.3", 0.01)])
@pytest.mark.slow
def test_the_delay_is_the_longer_of_ours_and_the_hosts(tmp_path, rules, delay):
    with Website({"/robots.txt": rules, **wide(4)}) as site:
        crawl(seed=site.url, delay=delay, out=tmp_path)
    assert site.requests[-1].at - site.requests[0].at >= 5 * 0.3


def test_concurrency_is_a_ceiling(tmp_path):
    places, crowded = threading.Semaphore(3), []

    def busy(request):
        if places.acquire(blocking=False):
            time.sleep(0.05)
            places.release()
        else:
            crowded.append(request.path)
        return page()

    with Website(wide(20, busy)) as site:
        crawl(seed=site.url, concurrency=3, out=tmp_path)
    assert (crowded, len(depths(tmp_path))) == ([], 21)


@pytest.mark.parametrize(("status", "wait"), [(429, lambda: 1), (503, lambda: formatdate(time.time() + 2))])
@pytest.mark.slow
def test_retry_after_holds_the_whole_host(tmp_path, status, wait):
    first = in_turn(lambda: Answer(status=status, headers={"Retry-After": wait()}), page)
    with Website({**wide(2), "/0": lambda request: first(request)()}) as site:
        crawl(seed=site.url, concurrency=1, out=tmp_path)
    refused, following = site.requests[2:4]
    assert refused.path == "/0" and following.at - refused.at >= 1
    assert len(depths(tmp_path)) == 3


@pytest.mark.slow
def test_pages_that_always_say_slow_down_cost_only_themselves(tmp_path):
    with Website({**wide(30), **{f"/{n}": Answer(status=429) for n in range(4)}}) as site:
        crawl(seed=site.url, concurrency=2, out=tmp_path)
    assert len(depths(tmp_path)) == 27


def test_a_host_that_asks_for_a_day_is_left_for_later(tmp_path):
    with Website(wide(9, Answer(status=429, headers={"Retry-After": 86400}))) as site:
        crawl(seed=site.url, concurrency=1, out=tmp_path)
    assert site.paths == ["/", "/0"]
    assert "86,400 seconds" in explanation(tmp_path, f"{site.url}/8")


@pytest.mark.slow
def test_a_purged_host_is_not_waited_for(tmp_path):
    with Website({"/": page()}) as site, running(seed=site.url, delay=600, out=tmp_path) as crawler:
        eventually(lambda: site.requests)
        with CrawlQueue.open(tmp_path) as queue:
            queue.purge(site.host)
        crawler.wait(60)
    assert site.paths == []


@pytest.mark.slow
def test_a_waiting_host_and_a_silent_one_hold_up_no_other(tmp_path):
    with (
        Website({"/robots.txt": "User-agent: *\nCrawl-delay: 600", **wide(99)}) as waiting,
        Website(wide(99, Answer(pause=600))) as silent,
        Website(wide(99)) as quick,
    ):
        (tmp_path / "seeds").write_text("\n".join(site.url for site in (waiting, silent, quick)))
        with running("-sDOWNLOAD_TIMEOUT=600", seeds=tmp_path / "seeds", out=tmp_path / "p"):
            eventually(lambda: len(quick.paths) == 100)
    assert waiting.paths == []
