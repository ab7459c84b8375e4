"""An index on two real OpenSearch nodes, beside a local index of the same pages."""

import json
import secrets
import threading
from contextlib import closing

import pytest

import tse
from indexer.cluster.feeding import feed_cluster
from querier.opening import open_engine
from querier.query.options import Options
from querier.query.parser import QueryError
from tests import opensearch
from tests.corpus import SITE, engine_for, finds, store_pages
from tests.servers import eventually, page
from tests.web import serving
from tse_common.cluster.address import locate_index
from tse_common.errors import TseError
from tse_common.index.recipe import Curation, Recipe
from tse_common.readers import ANONYMOUS, OWNER, reader_as

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not opensearch.is_installed(), reason=opensearch.MISSING)]

DATED = '<meta property="article:published_time" content="{}T10:00:00Z">'
TRACKS = [
    {"@type": "MusicRecording", "name": name, "inAlbum": "Shanties", "audio": {"contentUrl": f"/{name}.mp3"}}
    for name in ("Zephyr", "Ahoy", "Mizzen")
]
MANUAL = {
    "tides": page(
        "<h1>Tides</h1><p>The sea rises twice a day.</p><h2 id=spring>Spring tides</h2><p>A full moon pulls"
        " hardest.</p><pre>tide_table --port dover\n    --days 7</pre>",
        "knots",
        title="Tides",
        head=DATED.format("2021-05-01"),
    ),
    "knots": page(
        "Tying a bowline takes practice. Wi-Fi is in the café.",
        title="Knots",
        head=DATED.format("2024-06-02"),
    ),
    "moon": page(
        "The moon is full once a month. Call TideTable.load_all() or use ?? for a default.", title="Moon"
    ),
    "pumps": page(
        "<h1>Pumps</h1><section id=fitting><span id=id1></span><h2>Fitting</h2><h3 id=hoses>Hoses</h3>"
        "<p>Clamp each hose <b data-tse-filter=diet>twice</b>.</section><h2 id=winter>Winter</h2>"
        "<p>Take off the hose, and loosen its clamp.",
        title="Pumps",
        head='<meta property="article:tag" content="Gear"><meta property="article:tag" content="Wet work">',
    ),
    "album": page(f"<script type=application/ld+json>{json.dumps(TRACKS)}</script>Songs.", title="Songs"),
    "leave": page("Ask for vacation early.", title="Leave"),
    "sub/de": '<html lang="de"><title>Häuser</title><p>Die Häuser am Meer, bei der Tide.',
    "sub/zh": '<html lang="zh"><meta charset=utf-8><title>潮汐</title><p>月球引起海洋潮汐。',
    **{
        f"{version}/{name}": page(f"{text} Release {version}.", title=name)
        for version in ("1.0", "2.0")
        for name, text in [
            ("anchor", "Drop the anchor."),
            ("sail", "Hoist the sail."),
            ("oar", "Pull the oar."),
        ]
    },
}
CURATION = Curation([["pto", "vacation"]], {"moon": [SITE + "tides#spring"]}, {"knots": 2})
QUERIES = [
    "tide",
    "tides moon",
    "bowline or vacation",
    "moon -tide_table",
    '"full moon"',
    '"moon full"',
    "bow*",
    "title:tides",
    "tide url:sub",
    "tide site:docs.test/sub",
    "tide site:elsewhere.test",
    "tide_table",
    "TideTable.load_all",
    "wifi cafe",
    "haus",
    "海洋潮汐",
    "洋海",
    "??",
    "anchor",
    "-moon",
    "bowlnie",
    "bowline vacation",
    '{"query": {"match_all": {}}}',
    "url:*.+(",
    "",
]


@pytest.fixture(scope="module")
def nodes():
    with opensearch.cluster(size=2) as started:
        yield started


def new_index(nodes):
    return locate_index(f"http://{','.join(node.host for node in nodes)}/t{secrets.token_hex(4)}")


@pytest.fixture
def index(nodes):
    return new_index(nodes)


@pytest.fixture(scope="module")
def manual(nodes, tmp_path_factory):
    """The local engine, and the URL of the same pages on OpenSearch."""
    folder = tmp_path_factory.mktemp("manual")
    local = engine_for(folder, MANUAL, curation=CURATION)
    index = new_index(nodes)
    feed_cluster(folder / "pages", index, Recipe(curation=CURATION))
    return local, index


@pytest.fixture
def engines(manual):
    with closing(open_engine(manual[1])) as remote:
        yield manual[0], remote


def numbered(folder, word, count=3, prefix="p"):
    return store_pages(
        folder, {f"{prefix}{n}": page(f"{word} {n}", title=f"{prefix} {n}") for n in range(count)}
    )


def found(index, query):
    with closing(open_engine(index)) as engine:
        return sorted(finds(engine, query))


def comparable(answer):
    """All but the scores and the order, which each engine works out in its own way."""
    fields = answer.as_json() | {"took_ms": 0}
    for name in ("hits", "near"):
        fields[name] = {hit["url"]: hit | {"score": 0} for hit in fields[name]}
    return fields


@pytest.mark.parametrize("query", QUERIES)
def test_both_engines_give_the_same_answer(engines, query):
    local, remote = (engine.search(query, 20, 0, Options(facets=True)) for engine in engines)
    assert comparable(remote) == comparable(local)


@pytest.mark.parametrize(
    ("query", "options", "first"),
    [
        ("how do I tie a bowline", {}, "knots"),
        ("vacaton", {}, "leave"),
        ("pto", {}, "leave"),
        ("moon", {}, "tides"),
        ("full mo", {"typing": True, "filters": ["before=2022"]}, "tides"),
        ("anchor", {}, "2.0/anchor"),
        ("anchor", {"filters": ["version=1.0"]}, "1.0/anchor"),
        ("tide lang:de", {}, "sub/de"),
        ("sea or bowline", {"sort": "date"}, "knots"),
        ("qzxv jkwq", {}, None),
    ],
)
def test_both_engines_find_what_is_meant(engines, query, options, first):
    local, remote = (engine.search(query, 20, 0, Options(match="best", **options)) for engine in engines)
    assert [hit.url for hit in remote.hits[:1]] == ([SITE + first] if first else [])
    assert comparable(remote) == comparable(local)


def test_both_engines_describe_the_index_alike(engines):
    def described(engine):
        return (
            len(engine),
            engine.facets(),
            engine.facets_of(SITE + "1.0/oar"),
            engine.artists(),
            engine.best_titles(1),
            {origin: each.pages for origin, each in engine.origins().items()},
            [engine.page(SITE + path) for path in ("tides", "tides#spring", "tides#none", "none")],
            engine.completions("tying a bo"),
            engine.look_up(SITE + "none"),
            sorted(engine.documents(), key=lambda document: document["url"]),
        )

    local, remote = map(described, engines)
    assert remote == local


@pytest.mark.parametrize("options", [{"rank": "count"}, {"explain": True}])
def test_what_only_a_local_index_can_do_is_refused(engines, options):
    with pytest.raises(QueryError, match="Only a local index"):
        engines[1].search("tide", options=Options(**options))


def test_python_and_the_server_take_the_url(manual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tse.open_index(str(manual[1])) as opened:
        assert opened.search("bowlnie").hits[0].title == "Knots"
    with serving("serve", manual[1], "--workers", 1) as server:
        assert server.get("/api/search", q="bowline").json()["total"] == 1
        assert "Knots" in server.get("/", q="bowlnie").text


def test_both_engines_give_the_same_structure_fields_and_albums(engines):
    def described(engine):
        hit = engine.search("clamp hose", options=Options(match="best")).hits[0]
        near = engine.search("bowline and qzxv", options=Options(match="best")).near
        tagged = engine.search("tag:gear", options=Options(match="best", facets=True))
        return (
            [each.trail for each in (hit, *hit.sections)],
            hit.fields,
            engine.page(SITE + "pumps#id1"),
            (tagged.total, tagged.facets["tag"], tagged.facets["diet"]),
            [hit.title for hit in engine.search("", options=Options(filters=["album=shanties"])).hits],
            engine.best_titles(3, ["de-AT"]),
            [(hit.url, hit.lacks) for hit in near],
        )

    local, remote = map(described, engines)
    assert remote == local and all(local)


def test_a_facet_counts_what_a_click_gives(engines):
    query, engine = "pull full moon anchor sail tide", engines[1]
    for name, counts in engine.search(query, 0, 0, Options(match="best", facets=True)).facets.items():
        for value, count in counts.items():
            assert count == len(finds(engine, query, match="best", filters=[f"{name}={value}"]))


def test_a_hidden_page_gives_no_word(engines):
    engine = engines[1].for_reader(OWNER, [SITE + "knots"])
    assert (engine.search("bowlnie").suggestion, engine.completions("bowl")) == (None, [])
    assert engine.page(SITE + "knots") is None and len(engine) == len(engines[1]) - 1


def test_a_reader_has_all_of_an_index_or_none(nodes, tmp_path):
    index = new_index(nodes)
    feed_cluster(numbered(tmp_path / "pages", "doubloon"), index, Recipe(readers={".": ["hr"]}))

    def seen(engine):
        found = [
            engine.search("doubloon").total,
            engine.search("doublono").suggestion,
            engine.completions("doub"),
        ]
        return [*found, len(engine), engine.page(SITE + "p1"), engine.best_titles(1), engine.origins()]

    with closing(open_engine(index)) as owners:
        assert all(seen(owners.for_reader(reader_as("hr")))) and not any(seen(owners.for_reader(ANONYMOUS)))
        assert owners.has_private_pages() and not owners.look_up(SITE + "p1").is_public


def test_a_node_that_stops_under_load_loses_no_answer_unless_it_had_the_only_copy(
    nodes, manual, index, tmp_path
):
    """It must come last, since it stops a node for good."""
    settings = {"number_of_shards": 4, "number_of_replicas": 0}
    nodes[0].ask(
        "PUT",
        "/_index_template/split",
        {"index_patterns": [f"{index.name}*"], "template": {"settings": settings}},
    )
    feed_cluster(numbered(tmp_path / "pages", "otter", count=12), index, Recipe())
    nodes[0].ask("GET", f"/_cluster/health/{manual[1].name}?wait_for_status=green&timeout=100s")
    totals = []
    stop = threading.Event()

    def ask_again_and_again():
        with closing(open_engine(manual[1])) as engine:
            while not stop.is_set():
                try:
                    totals.append(engine.search("moon").total)
                except TseError as error:
                    totals.append(error)

    clients = [threading.Thread(target=ask_again_and_again) for _ in range(3)]
    for client in clients:
        client.start()
    try:
        eventually(lambda: len(totals) > 20)
        nodes[1].kill()
        before = len(totals)
        eventually(lambda: len(totals) > before + 30)
    finally:
        stop.set()
    for client in clients:
        client.join()
    assert set(totals) == {2}
    with pytest.raises(TseError, match=r"part of|refused"):
        found(index, "otter")
