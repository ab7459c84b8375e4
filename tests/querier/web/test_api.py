import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from xml.etree import ElementTree

import pytest
from fastapi import APIRouter, Request

from tests.commands import tse
from tests.querier.web.serving import OWNER, metric, served
from tests.servers import eventually, page
from tests.web import index_pages
from tse_common.errors import KeptOldError

FRIEND = "https://docs.example.org"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = {f"http://sea.test/{n}": page(f"harbour light number{n}", title=f"Light {n}") for n in range(25)}
    for year in (2021, 2024):
        dated = f'<meta property="article:published_time" content="{year}-06-02">'
        text = f'<p>Kilns of {year}.<h2 id="cool">Cooling</h2><p>Open it slowly.<pre>one\ntwo</pre>'
        pages[f"http://land.test/{year}"] = page(text, title=f"Kiln {year}", head=dated)
    return index_pages(tmp_path_factory.mktemp("api"), pages)


@pytest.fixture(scope="module")
def server(index):
    with served(index, origins=[FRIEND]) as server:
        yield server


def test_the_answer_is_the_one_that_the_querier_prints(server, index):
    printed = json.loads(tse("query", index, "--json", "-q", "harbour").stdout)
    assert server.get("/api/search", q="harbour").json() | {"took_ms": 0} == printed | {"took_ms": 0}


def test_limit_and_offset_cut_one_list(server):
    everything = server.get("/api/search", q="light", limit=100).json()["hits"]
    answer = server.get("/api/search", q="light", limit=7, offset=20).json()
    assert (answer["total"], answer["hits"]) == (25, everything[20:])


@pytest.mark.parametrize("query", ["", " ", '"', "\0", "(((", "-", "title:"])
def test_an_odd_query_is_answered(server, query):
    assert server.get("/api/search", q=query).status == server.get("/", q=query).status == 200


@pytest.mark.parametrize(
    ("parameters", "status", "cause"),
    [
        ({}, 400, "q: "),
        ({"q": "a", "limit": "ten"}, 400, "limit: "),
        ({"q": "a", "limit": 101}, 400, "100"),
        ({"q": "a", "offset": -1}, 400, "offset: "),
        ({"q": "a", "match": "most"}, 400, "match: "),
        ({"q": "a", "match": "best", "any": "true"}, 400, "any=true"),
        ({"q": "a", "filter": "colour=red"}, 400, "colour"),
        ({"q": "a", "sort": "size"}, 400, "sort: "),
        ({"q": "word " * 900}, 400, "too long"),
        ({"q": "word " * 100_000}, 414, "too long"),
    ],
    ids=range(10),
)
def test_a_bad_request_is_refused_with_its_cause(server, parameters, status, cause):
    reply = server.get("/api/search", **parameters)
    assert reply.status == status
    assert cause in reply.json()["error"]


def test_match_is_all_unless_asked(server):
    def total(**options):
        return server.get("/api/search", q="harbour kiln", **options).json()["total"]

    assert (total(), total(match="all"), total(match="any"), total(any="true")) == (0, 0, 27, 27)


def test_best_corrects_a_typo_unless_asked_not_to_and_typing_finishes_a_word(server):
    answer = server.get("/api/search", q="harbuor", match="best").json()
    assert (answer["corrected"], answer["total"]) == ("harbour", 25)
    assert server.get("/api/search", q="harbuor", match="best", correct="false").json()["total"] == 0
    assert server.get("/api/search", q="kil", match="best", typing="true").json()["total"] == 2


def test_filters_facets_and_the_order_by_date(server):
    def search(**options):
        return server.get("/api/search", q="kiln or harbour", **options).json()

    assert "facets" not in search()
    assert search(facets="true")["facets"]["site"] == {"sea.test": 25, "land.test": 2}
    assert [hit["date"] for hit in search(sort="date", limit=3)["hits"]] == ["2024-06-02", "2021-06-02", None]
    hits = search(filter=["site=land.test", "before=2023-01-01"])["hits"]
    assert [hit["url"] for hit in hits] == ["http://land.test/2021"]


def test_the_text_of_a_page_or_of_one_section(server):
    whole = server.get("/api/page", url="http://land.test/2024").json()
    assert (set(whole), whole["title"]) == (
        {"url", "title", "text", "markdown", "outline"},
        "Kiln 2024",
    )
    assert "Kilns of 2024." in whole["text"]
    section = server.get("/api/page", url="http://land.test/2024#cool").json()["text"]
    assert list(filter(None, section.splitlines())) == ["Cooling", "Open it slowly.", "one", "two"]
    assert server.get("/api/page", url="http://land.test/absent").status == 404
    assert server.get("/api/page", url="HTTP://Land.test:80/2024#cool").json()["text"] == section


def test_the_metrics_show_a_refused_build(tmp_path):
    pages = {f"http://sea.test/{n}": page(f"word{n}") for n in range(30)}
    with served(index_pages(tmp_path, pages)) as server:
        assert metric(server, "tse_build_refused") == 0
        with pytest.raises(KeptOldError):
            index_pages(tmp_path, {"http://sea.test/0": page("word0")})
        assert (metric(server, "tse_build_refused"), metric(server, "tse_documents")) == (1, 30)


def test_openapi_describes_the_search(server):
    description = server.get("/openapi.json").json()
    parameters = description["paths"]["/api/search"]["get"]["parameters"]
    assert {"q", "limit", "offset"} <= {parameter["name"] for parameter in parameters}
    answer = server.get("/api/search", q="light").json()
    schemas = description["components"]["schemas"]
    assert set(answer) <= set(schemas["Answer"]["properties"])
    assert set(schemas["Hit"]["required"]) <= set(answer["hits"][0]) <= set(schemas["Hit"]["properties"])


def test_opensearch_names_the_page_and_the_suggestions(server):
    urls = ElementTree.fromstring(server.get("/opensearch.xml").text).findall("{*}Url")
    assert [url.get("template") for url in urls] == [
        f"{server.url}/?q={{searchTerms}}",
        f"{server.url}/api/suggest?q={{searchTerms}}",
    ]
    assert server.get("/api/suggest", q="light HARb").json() == ["light HARb", ["light HARbour"]]


def test_health_and_metrics(server):
    assert server.get("/health").json() == {"status": "ok", "documents": 27}
    assert "tse_documents 27.0" in server.get("/metrics", OWNER).text


@pytest.mark.parametrize(
    ("path", "origin", "allowed"),
    [
        ("/api/search", FRIEND, FRIEND),
        ("/api/search", "http://sea.test", "http://sea.test"),
        ("/api/search", "https://sea.test", None),
        ("/api/search", "https://other.test", None),
        ("/stats", FRIEND, None),
        ("/stats", "http://sea.test", None),
    ],
)
def test_an_indexed_or_named_origin_may_call_the_api_and_not_read_the_statistics(
    server, path, origin, allowed
):
    assert server.get(path, {"Origin": origin}, q="light").headers["Access-Control-Allow-Origin"] == allowed


def test_a_rebuild_is_picked_up_and_no_request_fails(tmp_path):
    def ask_until_done():
        statuses = set()
        while not done.is_set():
            statuses.add(server.get("/api/search", q="season").status)
        return statuses

    done = threading.Event()
    index = index_pages(tmp_path, {"http://sea.test/": page("season winter")})
    with served(index, workers=2) as server, ThreadPoolExecutor() as pool:
        clients = [pool.submit(ask_until_done) for _ in range(3)]
        try:
            index_pages(tmp_path, {"http://sea.test/": page("season summer")})
            eventually(lambda: server.get("/api/search", q="summer").json()["total"])
        finally:
            done.set()
        assert [client.result() for client in clients] == [{200}] * 3


def test_the_old_index_answers_while_its_folder_is_missing(tmp_path):
    index = index_pages(tmp_path, {"http://sea.test/": page("winter")})
    with served(index) as server:
        shutil.rmtree(index)
        assert server.get("/api/search", q="winter").json()["total"] == 1
        index_pages(tmp_path, {"http://sea.test/": page("summer")})
        assert eventually(lambda: server.get("/api/search", q="summer").json()["total"]) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--allow-origin", "example.org"], "is not an origin"),
        (["--user-header", "X User"], "not the name of a header"),
        (["--user-header", "X-User", "--proxy", "nginx"], "10.0.0.0/24"),
        (["--proxy", "10.0.0.5"], "needs --user-header"),
    ],
)
def test_a_wrong_option_gets_a_sentence(index, options, cause):
    assert cause in tse("serve", index, *options, status=2).stderr


def test_a_port_in_use_gets_a_sentence(server, index):
    assert f"Port {server.port} is in use" in tse("serve", index, "--port", server.port, status=1).stderr


def test_a_folder_that_is_no_index_is_refused_and_nothing_is_written(tmp_path):
    tse("serve", tmp_path / "absent", "--port", 0, status=1)
    assert list(tmp_path.iterdir()) == []


def test_an_extension_adds_routes_with_a_lifespan_and_the_owners_guard(index):
    events = []

    @asynccontextmanager
    async def lifespan(app):
        events.append("started")
        yield
        events.append("stopped")

    def extension(service, site):
        router, owners = APIRouter(lifespan=lifespan), site.owner_router()

        @owners.post("/api/size")
        async def size(request: Request):
            return await service.session(request).run(len)

        router.include_router(owners)
        return router

    with served(index, [extension], origins=[FRIEND]) as server:
        assert (server.post("/api/size").status, server.post("/api/size", OWNER).json()) == (401, 27)
        assert server.post("/api/size", OWNER | {"Origin": FRIEND}).status == 403
    assert events == ["started", "stopped"]
