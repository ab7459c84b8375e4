import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from tests.servers import eventually, page
from tests.web import index_pages, run_tse, serving

FRIEND = "https://docs.example.org"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = {f"http://sea.test/{n}": page(f"harbour light number{n}", title=f"Light {n}") for n in range(25)}
    return index_pages(tmp_path_factory.mktemp("api"), pages)


@pytest.fixture(scope="module")
def server(index):
    with serving("serve", index, "--allow-origin", f"{FRIEND}:443/") as server:
        yield server


def test_the_answer_is_the_one_that_the_querier_prints(server, index):
    printed = json.loads(run_tse("query", index, "--json", "-q", "harbour").stdout)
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
        ({"q": "word " * 900}, 400, "too long"),
        ({"q": "word " * 100_000}, 414, "too long"),
    ],
    ids=range(6),
)
def test_a_bad_request_is_refused_with_its_cause(server, parameters, status, cause):
    reply = server.get("/api/search", **parameters)
    assert reply.status == status
    assert cause in reply.json()["error"]


def test_openapi_describes_the_search(server):
    description = server.get("/openapi.json").json()
    parameters = description["paths"]["/api/search"]["get"]["parameters"]
    assert {"q", "limit", "offset"} <= {parameter["name"] for parameter in parameters}
    answer = server.get("/api/search", q="light").json()
    schemas = description["components"]["schemas"]
    assert set(answer) == set(schemas["Answer"]["properties"])
    assert set(schemas["Hit"]["required"]) <= set(answer["hits"][0]) <= set(schemas["Hit"]["properties"])


def test_opensearch_names_the_page_and_the_suggestions(server):
    urls = ElementTree.fromstring(server.get("/opensearch.xml").text).findall("{*}Url")
    assert [url.get("template") for url in urls] == [
        f"{server.url}/?q={{searchTerms}}",
        f"{server.url}/api/suggest?q={{searchTerms}}",
    ]
    assert server.get("/api/suggest", q="light HARb").json() == ["light HARb", ["light HARbour"]]


def test_health_and_metrics(server):
    assert server.get("/health").json() == {"status": "ok", "documents": 25}
    assert "tse_documents 25.0" in server.get("/metrics").text


@pytest.mark.parametrize(
    ("path", "origin", "allowed"),
    [("/api/search", FRIEND, FRIEND), ("/api/search", "https://other.test", None), ("/stats", FRIEND, None)],
)
def test_a_named_origin_may_call_the_api_and_nothing_else(server, path, origin, allowed):
    assert server.get(path, {"Origin": origin}, q="light").headers["Access-Control-Allow-Origin"] == allowed


def test_a_rebuild_is_picked_up_and_no_request_fails(tmp_path):
    def ask_until_done():
        statuses = set()
        while not done.is_set():
            statuses.add(server.get("/api/search", q="season").status)
        return statuses

    done = threading.Event()
    index = index_pages(tmp_path, {"http://sea.test/": page("season winter")})
    with serving("serve", index) as server, ThreadPoolExecutor() as pool:
        clients = [pool.submit(ask_until_done) for _ in range(3)]
        try:
            index_pages(tmp_path, {"http://sea.test/": page("season summer")})
            eventually(lambda: server.get("/api/search", q="summer").json()["total"])
        finally:
            done.set()
        assert [client.result() for client in clients] == [{200}] * 3


def test_the_old_index_answers_while_its_folder_is_missing(tmp_path):
    index = index_pages(tmp_path, {"http://sea.test/": page("winter")})
    with serving("serve", index) as server:
        shutil.rmtree(index)
        assert server.get("/api/search", q="winter").json()["total"] == 1
        index_pages(tmp_path, {"http://sea.test/": page("summer")})
        assert eventually(lambda: server.get("/api/search", q="summer").json()["total"]) == 1


def test_a_port_in_use_gets_a_sentence(server, index):
    done = run_tse("serve", index, "--port", server.port, check=False)
    assert done.returncode == 1
    assert f"Port {server.port} is in use" in done.stderr


def test_a_folder_that_is_no_index_is_refused_and_nothing_is_written(tmp_path):
    assert run_tse("serve", tmp_path / "absent", "--port", 0, check=False).returncode == 1
    assert list(tmp_path.iterdir()) == []
