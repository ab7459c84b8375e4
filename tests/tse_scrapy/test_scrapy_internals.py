"""These fail when an upgrade of Scrapy or Twisted changes a private name that the crawler uses."""

import pytest
from scrapy import Request, Spider, signals
from scrapy.commands import crawl
from scrapy.crawler import Crawler, CrawlerRunner
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response

from tse_scrapy import scrapy_internals as internals


def test_a_command_makes_a_crawler_for_a_spider():
    command = crawl.Command()
    command.crawler_process = CrawlerRunner()
    command.settings = command.crawler_process.settings
    assert internals.create_crawler(command, Spider).spidercls is Spider


def test_a_signal_stops_a_download_and_the_response_says_so():
    def stop(data):
        raise StopDownload(fail=data == b"bad")

    crawler = Crawler(Spider)
    crawler.signals.connect(stop, signals.bytes_received)

    def respond(data):
        request = Request("gemini://h/")
        stopped = internals.check_stop_download(signals.bytes_received, crawler, request, data=data)
        headers = Headers({"Content-Type": "text/html"})
        return internals.make_response(request.url, 200, headers, data, stop_download=stopped)

    response = respond(b"enough")
    assert (type(response), response.body, response.flags) == (HtmlResponse, b"enough", ["download_stopped"])
    with pytest.raises(StopDownload):
        respond(b"bad")


def test_the_cookie_jar_knows_public_suffixes_with_no_network(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *args, **options: pytest.fail("it used the network"))
    jar = internals.offline_cookie_jar()
    headers = {"Set-Cookie": ["wide=1; Domain=co.uk", "own=1; Domain=a.co.uk"]}
    jar.process_response(Request("http://a.co.uk/"), Response("http://a.co.uk/", headers=headers))
    request = Request("http://a.co.uk/")
    jar.process_request(request)
    assert request.headers["Cookie"] == b"own=1"
