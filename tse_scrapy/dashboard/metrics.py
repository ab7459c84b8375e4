"""The crawl's figures for Prometheus, read from the queue at each scrape."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tse_common.index.location import index_of
from tse_common.index.refusal import refused_build
from tse_scrapy.dashboard.headline import waiting_hosts
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.report.status import ending_of, status

_GAUGES = {
    "running": "1 while a crawler is at work.",
    "paused": "1 while the crawl is paused.",
    "pages": "Pages stored.",
    "tracks": "Audio files stored.",
    "bytes": "Bytes stored.",
    "errors": "URLs that failed.",
    "to_crawl": "URLs still to crawl.",
    "crawled": "URLs crawled.",
    "rate": "Downloads a second.",
    "oldest_download_seconds": "Age of the oldest download.",
    # The gauges to alert on. Each is 0 while all is well.
    "failed": "1 if the last crawl failed.",
    "kept_pages": "Old pages that the last update kept.",
    "kept_index": "1 if the last build kept the old index.",
    "waiting_hosts": "Hosts that asked for a wait.",
}


@dataclass(frozen=True)
class CrawlCollector(Collector):
    pages: Path

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with CrawlQueue.open(self.pages) as queue:
            crawl = status(queue)
        values = crawl | {
            "oldest_download_seconds": max((download["age"] for download in crawl["downloads"]), default=0),
            "failed": ending_of(crawl) == "failed",
            "kept_pages": crawl["held"],
            "kept_index": bool(refused_build(index_of(self.pages))),
            "waiting_hosts": len(waiting_hosts(crawl)),
        }
        for name, meaning in _GAUGES.items():
            yield GaugeMetricFamily(f"tse_crawl_{name}", meaning, values[name])
        backlog = GaugeMetricFamily("tse_crawl_backlog", "URLs in each stage.", labels=["stage"])
        for stage, urls in crawl["stages"].items():
            backlog.add_metric([stage], urls)
        rates = GaugeMetricFamily(
            "tse_crawl_worker_rate", "Downloads a second by each worker.", labels=["worker"]
        )
        for worker in crawl["workers"]:
            rates.add_metric([worker["name"]], worker["rate"])
        yield from (backlog, rates)
