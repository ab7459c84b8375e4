"""The downloader's middlewares together, in one crawl of a real server."""

import gzip
import random

import pytest

from tests.servers import Answer, Website, linking, page
from tests.tse_scrapy.crawling import crawl, depths, explanation

GZIP = {"Content-Encoding": "gzip"}
PACKED = gzip.compress(page(random.Random(1).randbytes(50_000).hex()).encode())


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    pages = {
        "/long-header": Answer(page("long"), headers={"Content-Security-Policy": "x" * 100_000}),
        "/whole": Answer(PACKED, headers=GZIP),
        "/cut": Answer(PACKED[:30_000], headers=GZIP),
        "/corrupt": Answer(PACKED[:-8] + bytes(8), headers=GZIP),
        "/missing": Answer("not gzip", 404, headers=GZIP),
    }
    entry = f"<url><loc>/listed</loc><!--{' ' * 2**20}--></url>"
    routes = {
        "/": Answer(linking(*pages), headers={"Set-Cookie": "session=new; Path=/"}),
        "/sitemap.xml": Answer(f"<urlset>{entry * 50}</urlset>", type="text/xml"),
        "/listed": page("listed"),
    }
    with Website() as proxy, Website(routes | pages) as site:
        variables = {
            "TSE_LOGIN": f"{site.url} cookie session=old; user=me",
            "http_proxy": f"me:secret@{proxy.host}",
            "no_proxy": "",
        }
        crawl("-sRETRY_TIMES=0", seed=site.url, out=folder, sitemap=1, env=variables)
    return site, folder


@pytest.mark.slow
def test_a_long_header_line_and_a_sitemap_of_50_megabytes_are_read(crawled):
    assert set(depths(crawled[1])) == {"/", "/long-header", "/whole", "/listed"}


@pytest.mark.parametrize(
    ("path", "cause"), [("/cut", "cut short"), ("/corrupt", "corrupt"), ("/missing", "404")]
)
def test_broken_gzip_is_not_a_page(crawled, path, cause):
    site, folder = crawled
    assert cause in explanation(folder, site.url + path).replace(path, "")


def test_a_renewed_cookie_replaces_the_logins(crawled):
    cookies = {asked.path: asked.headers["Cookie"] for asked in crawled[0].requests}
    assert (cookies["/"], cookies["/whole"]) == ("session=old; user=me", "user=me; session=new")


def test_a_site_on_this_machine_does_not_get_the_proxys_password(crawled):
    assert {asked.headers["Proxy-Authorization"] for asked in crawled[0].requests} == {None}
