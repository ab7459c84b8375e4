"""A program that was written against a release runs on this one."""

import json
import re
import time

from whoosh.index import open_dir
from whoosh.qparser import QueryParser

from tests.commands import tse
from tests.corpus import run
from tests.released.record import SITE, options_in
from tests.web import serving
from tse_scrapy.queue import CrawlQueue

PAGES = ["/", "/results", "/artists", "/guide", "/stats", "/opensearch.xml", "/robots.txt", "/metrics"]
OWNER = {"Authorization": "Bearer owner"}
METRICS = {"tse_search_seconds", "tse_opened_total", "tse_documents", "tse_dead_links"}


def test_each_command_keeps_its_options(released):
    for command, recorded in json.loads((released / "options.json").read_text()).items():
        assert set(recorded) - {"-h"} <= set(options_in(tse(command, "--help").stdout))


def test_help_keeps_its_short_name():
    """In a process of its own, because click keeps the names that a command's first call gave it."""
    assert "--depth" in run("tse", "crawl", "-h").stdout


def test_the_search_server_keeps_its_routes(released):
    def parameters(description):
        return {
            (path, parameter["name"], parameter["required"])
            for path, methods in description["paths"].items()
            for parameter in methods.get("get", {}).get("parameters", ())
        }

    recorded = json.loads((released / "answers.jsonl").read_text().splitlines()[0])
    description = json.loads((released / "openapi.json").read_text())
    with serving("serve", released / "finished.index", TSE_TOKEN="owner") as server:
        assert parameters(description) <= parameters(server.get("/openapi.json").json())
        answer = server.get("/api/search", q=recorded["query"]).json()
        assert answer.keys() >= recorded.keys()
        assert answer["hits"][0].keys() >= recorded["hits"][0].keys()
        assert server.get("/api/search", q="crawler zebra").json()["total"] == 0
        assert server.get("/api/search", q="crawler zebra", any="true").json()["total"] == recorded["total"]
        assert server.get("/api/suggest", q="pagera").json() == ["pagera", ["pagerank"]]
        assert server.get("/health").json().items() >= {"status": "ok", "documents": 10}.items()
        assert {server.get(path, OWNER, q="crawler").status for path in PAGES} == {200}
        assert server.post("/searched", q="crawler").status == 204
        assert server.get("/open", url=SITE + "absent").status == 404
        assert set(re.findall(r"# TYPE (\w+)", server.get("/metrics", OWNER).text)) >= METRICS


def test_the_dashboard_keeps_its_routes(released):
    with serving("watch", released / "interrupted", TSE_TOKEN="owner") as server:
        assert server.get("/", OWNER).status == 200
        assert "page 2" in server.get("/why", OWNER, url=SITE + "crawling.html").json()[0]
        assert "tse_crawl_pages 5" in server.get("/metrics", OWNER).text
        for control in ("/pause", "/resume", "/pace", "/priority", "/purge"):
            assert server.post(control, OWNER, host="sample.test", priority=1, delay=1).status == 200


def test_stock_whoosh_searches_a_rebuilt_index(released):
    tse("index", released / "finished")
    index = open_dir(released / "finished.index")
    with index.searcher() as searcher:
        hits = searcher.search(QueryParser("body", index.schema).parse('"polite crawler"'))
        assert [(hit["url"], hit["title"], hit["doc"]) for hit in hits] == [
            (SITE + "manners.html", "Good manners", 5)
        ]


def test_the_crawl_queue_keeps_its_methods(tmp_path):
    started = time.time()
    with CrawlQueue.open(tmp_path, create=True) as queue:
        assert queue.push("https://one.test/")
        assert queue.push("https://two.test/", depth=3)
        assert not queue.push("https://one.test/")
        queue.release(queue.pop(host="two.test"))
        queue.finish(queue.pop(), links=["https://one.test/about"])
        queue.finish(queue.pop("two.test"), state="gone", detail="HTTP 404", links=())
        assert [(entry.url, entry.depth) for entry in queue.to_crawl()] == [("https://one.test/about", 1)]
        assert [entry.url for entry in queue.crawled()] == ["https://one.test/", "https://two.test/"]
        assert (queue.size(), queue.size(host="two.test")) == (1, 0)
        assert queue.seen(host="one.test", since=started, until=time.time()) == 2
        assert queue.processed(host="one.test", since=started, until=time.time()) == 1
        queue.prioritize("one.test", 2)
        queue.steer(paused=True, delay=1, concurrency=2)
        assert (queue.purge("two.test"), queue.clear(), queue.size()) == (0, 1, 0)
