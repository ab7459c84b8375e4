"""Fields with several values, as filters and facets, and what they order."""

import json
import random

import pytest

from querier.local_engine import LocalEngine
from querier.query.options import Options
from querier.query.parser import QueryError
from querier.retrieval.facets import MAX_FACET_VALUES
from tests.commands import tse
from tests.corpus import SITE, engine_for, finds
from tse_common.readers import ANONYMOUS


def tagged(text, *tags, language="en"):
    metas = "".join(f'<meta property="article:tag" content="{tag}">' for tag in tags)
    return f"<html lang={language}><meta charset=utf-8>{metas}<main>{text}</main>"


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    pages = {
        "tea": tagged("Simmer leaves <i data-tse-filter=diet>vegan</i>", "Hot drinks", "Café"),
        "cocoa": tagged("Simmer milk", "hot  drinks"),
        "stew": tagged('<p data-tse-filter="diet:meat">Simmer for hours', "Dinner"),
    }
    return engine_for(tmp_path_factory.mktemp("fields"), pages)


@pytest.mark.parametrize(
    ("query", "filters", "expected"),
    [
        ("simmer", ["tag=HOT DRINKS"], {"tea", "cocoa"}),
        ("simmer", ["tag=cafe", "tag=dinner"], {"tea", "stew"}),
        ("simmer", ["tag=hot drinks", "diet=vegan"], {"tea"}),
        ('simmer tag:"Hot Drinks" -diet:vegan', [], {"cocoa"}),
        ("diet:meat", [], {"stew"}),
        ("dinner", [], {"stew"}),
        ("simmer", ["author=nobody"], set()),
    ],
)
def test_what_a_field_finds(engine, query, filters, expected):
    assert set(finds(engine, query, filters=filters, match="best")) == expected


def test_fields_are_in_hits_facets_exports_and_errors(engine):
    answer = engine.search("simmer", options=Options(filters=["diet=meat"], facets=True))
    assert (answer.facets["diet"], answer.facets["tag"]) == ({"vegan": 1, "meat": 1}, {"Dinner": 1})
    assert "author" not in answer.facets and answer.hits[0].fields["diet"] == ["meat"]
    exported = list(engine.documents())[-1]
    assert (exported["fields"]["tag"], exported["text"]) == (["Dinner"], "Simmer for hours")
    with pytest.raises(QueryError, match=r"The filters are .*diet"):
        finds(engine, "simmer", filters=["colour=red"])


def test_a_facet_lists_its_commonest_values_and_the_chosen_one(tmp_path):
    pages = {f"p{n}": tagged(f"otter {n}", "all", *(f"t{n}x{k}" for k in range(40))) for n in range(5)}
    options = Options(filters=["tag=t4x39"], facets=True)
    counts = engine_for(tmp_path, pages).search("otter", options=options).facets["tag"]
    assert (len(counts), next(iter(counts.items())), counts["t4x39"]) == (MAX_FACET_VALUES, ("all", 5), 1)


def test_a_facet_counts_what_a_click_gives_among_partial_matches(tmp_path):
    chance = random.Random(0)
    words = ["restart", "server", "certificate", "proxy", "cache"]
    pages = {
        f"p{n}": tagged(
            " ".join([*chance.sample(words, chance.randint(1, 5)), *["padding"] * n]),
            *chance.sample("abcd", 2),
            language=chance.choice(["en", "fr", "fr-CA"]),
        )
        for n in range(90)
    }
    engine, query = engine_for(tmp_path, pages), " ".join(words)
    for filters in ([], ["lang=en"], ["tag=a"]):
        answer = engine.search(query, 0, 0, Options(match="best", filters=filters, facets=True))
        assert answer.total < len(pages) and len(answer.facets["tag"]) == 4
        for name, counts in answer.facets.items():
            kept = [each for each in filters if not each.startswith(name)]
            for value, count in counts.items():
                assert count == len(finds(engine, query, match="best", filters=[*kept, f"{name}={value}"]))


def test_an_album_has_its_own_artists_tracks_in_their_order(tmp_path):
    tracks = [
        {"@type": "MusicRecording", "name": name, "byArtist": artist, "inAlbum": "Live"}
        | {"audio": {"contentUrl": f"/{name}.mp3"}}
        for name, artist in [("zephyr", "Ebb"), ("ahoy", "Ebb"), ("buoy", "Flood"), ("mizzen", "Ebb")]
    ]
    engine = engine_for(tmp_path, {"a": f"<script type=application/ld+json>{json.dumps(tracks)}</script>"})
    expected = ["zephyr.mp3", "ahoy.mp3", "mizzen.mp3"]
    assert finds(engine, "", filters=["album=live", "artist=ebb"]) == expected
    assert finds(engine, "album:live artist:ebb") == expected


def test_only_the_owner_sees_where_a_file_lies(tmp_path):
    file = tmp_path / "secret-mount/Drive/Legal/an NDA.txt"
    file.parent.mkdir(parents=True)
    file.write_text("Terms\n\nThe ebb is strong.")
    tse("import", file.parents[1], "--out", tmp_path / "pages", "--also", "text", "--readers", "everyone")
    tse("index", tmp_path / "pages", tmp_path / "index")
    owners = LocalEngine(tmp_path / "index")
    visitors = owners.for_reader(ANONYMOUS)
    (own,), (hit,) = owners.search("ebb").hits, visitors.search("ebb").hits
    assert (own.url, own.path, hit.path) == (file.as_uri(), "Legal/an NDA.txt", "Legal/an NDA.txt")
    assert "secret" not in repr([hit, visitors.page(hit.url), visitors.facets(), visitors.origins()])
    assert finds(visitors, "secret or url:secret") == [] and visitors.page(own.url) is None
    found = visitors.look_up(hit.url).file
    assert found.root / found.path == file
    assert owners.look_up(own.url).file == owners.look_up(hit.url).file == found
    assert owners.look_up(SITE) is None
