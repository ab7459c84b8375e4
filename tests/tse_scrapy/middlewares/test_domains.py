"""The allowed-domain middleware decides which hosts are crawled."""

import json

import pytest
from scrapy import Request
from scrapy.crawler import Crawler

from tests.servers import Redis, Website, linking, page
from tests.tse_scrapy.crawling import crawl, depths, explanation, running
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.fetch.responses import RefusedRequest
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.middlewares.domains import AllowedDomainMiddleware
from tse_scrapy.spiders.tse import TseSpider
from tse_scrapy.states import State

OURS = "tse_scrapy.middlewares.domains.AllowedDomainMiddleware"
STRICTER = "tests.tse_scrapy.middlewares.test_domains.SeedHostsOnly"


class SeedHostsOnly(AllowedDomainMiddleware):
    """Heeds no `allow`."""

    def refusal(self, url):
        return None if self.scope.is_on_a_seeds_host(url) else State.HOST


def replaced_by(*middlewares):
    return f"-sDOWNLOADER_MIDDLEWARES={json.dumps({OURS: None, **dict.fromkeys(middlewares, 50)})}"


@pytest.fixture
def sites():
    with (
        Website({"/b": linking("/c"), "/c": page()}) as other,
        Website({"/": linking(f"{other.url}/b")}) as site,
    ):
        yield site, other


def test_any_request_to_another_port_is_stopped():
    crawler = Crawler(TseSpider)
    crawler.spider = TseSpider()
    crawler.spider.scope = Scope(["http://name.test/"], Arguments())
    middleware = AllowedDomainMiddleware.from_crawler(crawler)
    middleware.process_request(Request("http://name.test/"))
    with pytest.raises(RefusedRequest, match="another host"):
        middleware.process_request(Request("http://name.test:81/", dont_filter=True))


def test_without_it_a_crawl_goes_to_other_hosts_at_exact_depths(tmp_path, sites):
    crawl(replaced_by(), seed=sites[0].url, out=tmp_path)
    assert depths(tmp_path) == {"/": 0, "/b": 1, "/c": 2}


def test_the_queue_records_what_a_subclass_decides(tmp_path, sites):
    site, other = sites
    crawl(replaced_by(STRICTER), seed=site.url, allow=other.host, out=tmp_path)
    assert other.requests == [] and "on another host" in explanation(tmp_path, f"{other.url}/b")


@pytest.mark.slow
def test_it_decides_on_a_worker_too(tmp_path, sites):
    site, other = sites
    with Redis() as redis, running(replaced_by(STRICTER), redis=redis.url) as worker:
        worker.stderr.readline()
        crawl(seed=site.url, allow=other.host, out=tmp_path, redis=redis.url)
    assert other.paths == [] and "on another host" in explanation(tmp_path, f"{other.url}/b")
