"""Every route answers as the request's reader."""

import asyncio
import sqlite3
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from ipaddress import ip_network
from pathlib import Path

import pytest
from fastapi import APIRouter, Request

from querier.capsule.routes import reply_to
from querier.web.service import Session
from querier.web.usage.database import SUFFIX
from tests import media
from tests.querier.web.serving import OWNER, listed, served
from tests.servers import Website, eventually, page
from tests.web import index_pages
from tse_common.index.format import DamagedIndexError
from tse_common.web.address import ServerAddress

PROXY = {"user_header": "X-User", "groups_header": "X-Groups"}
HR = {"X-User": "ada", "X-Groups": "sales, hr"}
FRIEND = "https://intranet.test"
SALARIES = "http://vault.test/hr/salaries"
PAGES = {
    "http://sea.test/canteen": page("The harbour canteen opens at noon.", title="Canteen"),
    "http://sea.test/staff/rota": page("The harbour rota changes weekly.", title="Rota"),
    "http://sea.test/own/notes": page("Private notes of the harbour.", title="Notes"),
    SALARIES: page("The harbour pilot earns doubloons.", title="Zanzibar salaries"),
    "http://vault.test/hr/party.mp3": media.mp3(("Party", "Zanzibar Band", "Doubloons")),
}
READERS = {"/hr/": ["hr"], "/staff/": ["signed-in"], "/own/": ["user:zoë"]}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_pages(tmp_path_factory.mktemp("readers"), PAGES, readers=READERS)


@pytest.fixture(scope="module")
def server(index):
    with served(index, origins=[FRIEND, "*"], **PROXY) as server:
        yield server


def total(server, headers=()):
    return server.get("/api/search", headers, q="harbour").json()["total"]


@pytest.mark.parametrize(
    ("headers", "hits"),
    [
        ({}, 1),
        ({"X-User": " "}, 1),
        ({"X-Groups": "hr"}, 1),
        ({"X-User": "hr"}, 2),
        ({"X-User": "bob", "X-Groups": "user:zoë".encode()}, 2),
        ({"X-User": "zoë".encode()}, 3),
        (HR, 3),
        (OWNER, 4),
        (OWNER | HR, 4),
    ],
)
def test_the_reader_is_whom_the_proxy_names(server, headers, hits):
    assert (
        total(server, headers)
        == server.get("/results", headers, q="harbour").json()["answer"]["total"]
        == hits
    )


@pytest.mark.parametrize(
    ("settings", "hits"),
    [
        ({}, 1),
        ({"groups_header": "X-Groups"}, 3),
        (PROXY | {"proxies": [ip_network("192.0.2.1")]}, 1),
        (PROXY | {"proxies": [ip_network("::1"), ip_network("127.0.0.0/24")]}, 3),
    ],
)
def test_only_named_headers_count_and_only_from_the_proxy(index, settings, hits):
    with served(index, **settings) as server:
        assert total(server, HR) == total(server, HR | {"X-Forwarded-For": "192.0.2.1"}) == hits


def test_a_header_that_the_proxy_added_to_a_visitors_is_refused(server):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.putrequest("GET", "/api/search?q=harbour")
        for header in [("X-Groups", "hr"), ("X-User", "bob"), ("X-Groups", "staff")]:
            connection.putheader(*header)
        connection.endheaders()
        assert connection.getresponse().status == 400


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/results",
        "/start",
        "/artists",
        "/guide",
        "/opensearch.xml",
        "/health",
        "/absent",
        "/api/search",
        "/api/suggest",
    ],
)
def test_no_route_tells_a_visitor_of_a_private_page_or_lets_a_proxy_keep_its_reply(server, path):
    for query in ("", "zanzibor", "zanz", "harbour"):
        ask = partial(server.get, path, q=query, match="best", typing="true", facets="true")
        ask(HR)
        for reply in (ask(), ask({"X-User": "bob"})):
            assert not [
                word for word in ("zanzibar", "doubloons", "vault", "test +1") if word in reply.text.lower()
            ]
            assert reply.headers["Cache-Control"].startswith("private")


def test_health_counts_the_readers_own_pages(server):
    assert [server.get("/health", each).json()["documents"] for each in ({}, HR, OWNER)] == [1, 4, 5]


@pytest.mark.parametrize("route", ["GET /api/page", "GET /open", "POST /open", "GET /file"])
def test_a_private_url_gets_the_reply_of_an_unknown_one(server, route):
    method, path = route.split()
    replies = [getattr(server, method.lower())(path, url=url) for url in (SALARIES, f"{SALARIES}2")]
    for reply in replies:
        del reply.headers["Date"]
    private, unknown = ((reply.status, reply.headers.items(), reply.text) for reply in replies)
    assert private == unknown and private[0] == 404


@pytest.mark.parametrize("credentials", [HR, OWNER])
def test_credentials_count_only_from_an_origin_that_is_allowed_by_name(server, credentials):
    for origin, is_named in [(FRIEND, True), ("http://sea.test", False), ("https://any.test", False)]:
        reply = server.get("/api/search", credentials | {"Origin": origin}, q="doubloons pilot")
        assert reply.headers["Access-Control-Allow-Origin"] == origin
        assert (reply.json()["total"], "Access-Control-Allow-Credentials" in reply.headers) == (
            is_named,
            is_named,
        )


@pytest.mark.parametrize(
    ("mode", "element", "hits"),
    [
        ("navigate", "document", 3),
        ("no-cors", "image", 1),
        ("navigate", "object", 1),
        ("navigate", "iframe", 1),
    ],
)
def test_a_link_from_another_site_keeps_the_reader_and_what_it_embeds_does_not(server, mode, element, hits):
    sent = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode, "Sec-Fetch-Dest": element}
    assert total(server, HR | sent) == hits


def test_cors_does_not_tell_which_private_sites_are_indexed(index):
    with served(index) as server:
        assert (
            "Access-Control-Allow-Origin"
            not in server.get("/api/search", {"Origin": "http://vault.test"}, q="a").headers
        )


def test_a_private_hit_is_never_checked_and_an_old_mark_on_one_is_lifted(tmp_path):
    with Website() as site:
        index = index_pages(
            tmp_path,
            {f"{site.url}/{path}": page(f"harbour {path}") for path in ("a", "hr/b")},
            readers=READERS,
        )
        with served(index):
            pass
        with closing(sqlite3.connect(f"{index}{SUFFIX}")) as database, database:
            database.execute("INSERT INTO gone VALUES (?, 1e12)", [f"{site.url}/hr/b"])
        with served(index) as server:
            for path in ("hr/b", "a"):
                assert server.get("/open", OWNER, url=f"{site.url}/{path}").status == 302
            assert eventually(lambda: listed(server, "dead")) == [{"url": f"{site.url}/a"}]
            assert total(server, OWNER) == 1
        assert site.paths == ["/a"]


def test_a_change_of_readers_holds_from_the_next_request(tmp_path):
    with served(index_pages(tmp_path, PAGES, readers=READERS), **PROXY) as server:
        assert "Zanzibar Band" in server.get("/artists", HR).text
        index_pages(tmp_path, PAGES, readers={"/hr/": ["board"]})
        assert "Zanzibar Band" not in server.get("/artists", HR).text


def damaged(engine):
    raise DamagedIndexError(Path("/srv/secret.index"), "a file is short")


def test_only_the_owner_is_told_where_the_index_is_damaged(index):
    def extension(service, site):
        async def fail(request: Request):
            await service.session(request).run(damaged)

        router = APIRouter()
        router.get("/fail")(fail)
        return router

    with served(index, [extension], **PROXY) as server:
        assert ["secret" in server.get("/fail", each).text for each in ({}, HR, OWNER)] == [
            False,
            False,
            True,
        ]


def over_gemini(index, path):
    """Asks the capsule of a running server, on that server's own event loop."""
    running = []

    def note(service, site):
        running.append((service, asyncio.get_running_loop()))
        return site.owner_router()

    with served(index, [note]):
        [(service, loop)] = running
        asking = reply_to(Session(service), f"gemini://localhost{path}", ServerAddress("127.0.0.1", 1965))
        return asyncio.run_coroutine_threadsafe(asking, loop).result().body


def test_gemini_gets_only_public_pages(index):
    assert over_gemini(index, "/search?harbour").startswith("# 1 result for")
    assert "1 page on 1 host" in over_gemini(index, "/stats")


def test_a_stranger_is_told_to_sign_in_where_nothing_is_public(tmp_path):
    index = index_pages(tmp_path, PAGES, readers={".": ["signed-in"]})
    with served(index, **PROXY) as server:
        for path in ("/", "/api/search"):
            assert "Sign in" in server.get(path, q="harbour").text
            assert "Sign in" not in server.get(path, HR, q="zzzz").text
    assert "Sign in" in over_gemini(index, "/search?harbour")
