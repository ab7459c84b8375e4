"""Searching from Gemini, through a real client and server."""

import asyncio
import re
from dataclasses import replace
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import quote

import pytest
from cryptography import x509

from querier.capsule.certificate import SUFFIX, certificate_file
from querier.capsule.pages import results
from querier.capsule.routes import reply_to
from querier.results.answer import Answer, Hit
from tests.servers import page
from tests.web import index_pages, serving
from tse_common import gemini
from tse_common.errors import TseError
from tse_common.web.address import ServerAddress

pytest.importorskip("jetforce")


class Page(NamedTuple):
    status: int
    meta: str
    pin: str
    lines: list

    def links(self):
        """{label: target}"""
        links = (line.split(" ", 2) for line in self.lines if line.startswith("=>"))
        return {label: target for _, target, label in links}


def visit(server, path):
    async def fetch():
        async with gemini.request(root + path) as reply:
            body = b"".join([chunk async for chunk in reply.body])
            return Page(reply.status, reply.meta, reply.pin, body.decode().splitlines())

    root = re.search(r"gemini://localhost:\d+", server.greeting)[0]
    return asyncio.run(fetch())


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = {f"gemini://log.test/{n}.gmi": f"# Entry {n}\nThe lantern burned {n} hours.\n" for n in range(13)}
    trap = "<pre>=&gt; gemini://evil.test/ hostile\n# Heading\r```\u2028=&gt; /x</pre>"
    pages["http://web.test/a b"] = page(trap, title="=&gt; gemini://evil.test/ title")
    return index_pages(tmp_path_factory.mktemp("capsule"), pages)


@pytest.fixture(scope="module")
def server(index):
    with serving("serve", index, "--gemini", 0) as server:
        yield server


def test_it_asks_for_a_query_and_answers_a_page_at_a_time(server):
    assert visit(server, visit(server, "/").links()["Search 14 pages"]).status == 10
    first = visit(server, "/search?lantern")
    assert (first.status, first.lines[0]) == (20, "# 13 results for lantern")
    second = visit(server, first.links()["Next page"])
    assert "Next page" not in second.links()
    assert visit(server, second.links()["Previous page"]).lines == first.lines
    targets = [*first.links().values(), *second.links().values()]
    assert len({target for target in targets if target.startswith("gemini://log.test/")}) == 13
    assert server.counts("Top queries")["lantern"] == 1


def test_a_query_on_the_bare_address_is_searched(server):
    assert visit(server, "/?burned").lines[0] == "# 13 results for burned"


def test_a_typo_is_corrected_with_a_way_to_search_for_it_as_typed(server):
    corrected = visit(server, "/search?lantren")
    assert corrected.lines[0] == "# 13 results for lantern"
    assert (
        visit(server, corrected.links()["Search instead for lantren"]).lines[0] == "# No results for lantren"
    )


def test_crawled_text_and_queries_cannot_become_links_or_headings(server):
    answer = visit(server, "/search?" + quote("hostile or \n=> gemini://evil.test/ \r\n# x"))
    assert set(answer.links().values()) >= {"http://web.test/a%20b"}
    assert not [target for target in answer.links().values() if target.startswith(("gemini://evil", "/x"))]
    assert [line for line in answer.lines if line.startswith(("#", "```"))] == answer.lines[:1]


def test_a_hit_says_what_it_lacks_or_that_it_was_found_by_meaning():
    hit = Hit(1, "gemini://a/", "gemini://a/", "A", 1, "", [], [], "", lacks=["tide"])
    answer = Answer("tide", 2, 0, None, [hit, replace(hit, by_meaning=True)], [])
    assert [line for line in results(answer, 1, "search") if line[:1] == "*"] == [
        "* Lacks: tide",
        "* Found by meaning",
    ]


def test_each_capsule_has_a_page_of_statistics(server):
    today = datetime.now(UTC).date().isoformat()
    listed = visit(server, "/stats").links()
    own_page = visit(server, listed[f"gemini://log.test: 13 pages, last crawl {today}"])
    assert {"* Pages: 13", f"* Last crawl: {today}"} <= set(own_page.lines)


def test_what_cannot_be_answered_gets_its_status(server):
    assert [visit(server, path).status for path in ("/absent", "/search/0?a", "/search?" + "(" * 99)] == [
        51,
        51,
        59,
    ]
    assert "Disallow: /search" in visit(server, "/robots.txt").lines


@pytest.mark.parametrize(
    ("url", "status"),
    [
        *(
            (url, 59)
            for url in ["", "/search", "gemini://[", "gemini://me@localhost/", "gemini://localhost:x/"]
        ),
        *(
            (url, 59)
            for url in ["gemini://localhost/#top", "gemini://localhost/#", "gemini://a/?" + "x" * 1024]
        ),
        *((url, 53) for url in ["https://localhost/", "gemini://other.test/", "gemini://192.0.2.1/"]),
        ("gemini://localhost:1966/", 53),
    ],
)
def test_a_malformed_request_or_one_for_another_server_is_refused(url, status):
    assert asyncio.run(reply_to(None, url, ServerAddress("127.0.0.1", 1965))).status == status


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("search.example.org", x509.DNSName("search.example.org")),
        ("192.0.2.1", x509.IPAddress(ip_address("192.0.2.1"))),
        ("2001:db8::1", x509.IPAddress(ip_address("2001:db8::1"))),
    ],
)
def test_the_certificate_names_an_ip_address_as_one(tmp_path, name, subject):
    certificate = x509.load_pem_x509_certificate(certificate_file(tmp_path / "index", name).read_bytes())
    assert list(certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value) == [
        subject
    ]


def test_the_certificate_is_made_once_and_kept_private(server, index):
    with serving("serve", index, "--gemini", 0) as restarted:
        assert visit(restarted, "/").pin == visit(server, "/").pin
    assert index.with_name(index.name + SUFFIX).stat().st_mode & 0o077 == 0


def test_a_damaged_certificate_is_named_and_not_replaced(tmp_path):
    (tmp_path / f"index{SUFFIX}").write_text("damaged")
    with pytest.raises(TseError, match="does not hold a certificate"):
        certificate_file(tmp_path / "index", "localhost")
