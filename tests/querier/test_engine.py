"""What an answer holds besides the order of its hits."""

import json

import pytest

from querier.local_engine import LocalEngine
from tests.corpus import SITE, engine_for, indexed, names
from tse_common.errors import TseError
from tse_common.readers import OWNER

PAGES = {
    "guide": "<title>Harbour guide</title><h1>Harbour guide</h1><p>Welcome aboard, sailor.</p>"
    + "<h2 id='high tide'>Tides</h2><p>The <b>moon</b> pulls the sea_level up.</p><h2 id=late>Logs</h2><p>"
    + "Nothing happened today. " * 2000
    + "Then a narwhal swam past the café.",
    "moon": "<title>Moon</title>The moon has phases, and no checkpoints.",
    "hashes": "".join(f"{n}{'f' * 63} " for n in range(30)) + "(--walrus)",
    "zh": "<p>" + "很长的前言" * 50 + "这里讲数据库索引。",
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return engine_for(tmp_path_factory.mktemp("engine"), PAGES)


def marked(text, marks):
    return [text[start:end] for start, end in marks]


def test_a_hit_leads_to_its_section_and_marks_what_matched(engine):
    (hit,) = engine.search("harbours pull sea_level").hits
    assert (hit.link, hit.heading) == (SITE + "guide#high%20tide", "Tides")
    assert hit.snippet == "The moon pulls the sea_level up."
    assert marked(hit.snippet, hit.snippet_marks) == ["pulls", "sea_level"]
    assert marked(hit.title, hit.title_marks) == ["Harbour"]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("cafe", "café"),
        ('"narwhal swam"', "narwhal swam"),
        ("narw*", "narwhal"),
        ("数据库", "数据库"),
        ("logs", "Logs"),
        ("walrus", "walrus"),
    ],
)
def test_the_snippet_shows_the_match_wherever_it_is(engine, line, shown):
    (hit,) = engine.search(line).hits
    assert marked(hit.snippet, hit.snippet_marks) == [shown]
    assert len(hit.snippet) < 300


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("narwahl", "narwhal"),
        ("Moon chekpionts", "Moon checkpoints"),
        ("title:harbuor -moon", "title:harbour -moon"),
        ("caffe", "café"),
        ("sea_levle", "sea_level"),
        ("narwhal phases", None),
        ("xylophone", None),
        ("moon", None),
    ],
)
def test_a_suggestion_comes_from_the_sites_words(engine, line, suggestion):
    assert engine.search(line).suggestion == suggestion


def test_the_closest_pages_say_what_they_lack(engine):
    answer = engine.search("why the moon pulls")
    assert answer.total == 0
    assert list(zip(names(answer.near), (hit.lacks for hit in answer.near), strict=True)) == [
        ("guide", ["why"]),
        ("moon", ["why", "pulls"]),
    ]
    assert names(engine.search("moon pulls").near) == ["moon"]
    assert engine.search('"moon" pulls').near == []


def test_completion_and_hidden_urls(engine):
    assert engine.completions("Ca") == ["Café"]
    assert engine.completions("no") == ["no", "nothing"]
    answer = engine.for_reader(OWNER, {SITE + "moon", SITE + "absent"}).search("moon")
    assert (answer.total, names(answer.hits)) == (1, ["guide"])


def test_tracks_have_an_artist_and_an_initial_is_that_of_the_whole_name(tmp_path):
    recordings = [
        {"@type": "MusicRecording", "name": name, "byArtist": artist, "audio": {"contentUrl": f"/{name}.mp3"}}
        for name, artist in (("one", "Ebb Trio"), ("two", "Low Ebb"))
    ]
    engine = engine_for(
        tmp_path, {"a": f"<script type=application/ld+json>{json.dumps(recordings)}</script>"}
    )
    assert [(hit.title, hit.artist) for hit in engine.search("artist:e*").hits] == [("one", "Ebb Trio")]
    assert engine.search("artist:ebb").total == engine.search("ebb").total == 2
    assert engine.artists() == {"Ebb Trio": 1, "Low Ebb": 1}


def test_an_index_from_a_later_release_is_refused(tmp_path):
    manifest = indexed(tmp_path, {"a": "otter"}) / "tse_1.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(TseError, match="newer TSE"):
        LocalEngine(manifest.parent)


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    pages = {
        "knots": "<title>Tie knots | Sea Guide</title><h1>Tie knots</h1>"
        "<p>Every sailor needs a few of them by heart."
        "<h2 id=list>Knots to tie</h2><p>Tie knots, and tie knots again."
        "<h2 id=apart>Care</h2><p>A wet rope swells. "
        + "Keep it dry. "
        * 9
        + "Do not let a hitch slip. Rope, hitch."
        "<h2 id=together>Faults</h2><p>" + "Look well. " * 9 + "A wet hitch will slip on rope."
        "<pre>loop = bight -&gt; turn\n  pull(loop)</pre><p data-nosnippet>Secret bowline.",
        "sails": "<title>Sails | Sea Guide</title>Reef early.",
        "oars": "<title>Oars | Sea Guide</title>Feather them.",
        "untitled": "A bare note.",
    }
    return engine_for(tmp_path_factory.mktemp("manual"), pages)


@pytest.mark.parametrize(
    ("line", "link"),
    [
        ("tie knots", "knots"),
        ("wet slip hitch", "knots#together"),
        ("and tie knots again", "knots#list"),
        ("do not let a hitch", "knots#apart"),
    ],
)
def test_a_hit_opens_at_its_top_if_it_is_named_or_else_where_the_words_are_together(manual, line, link):
    assert manual.search(line).hits[0].link == SITE + link


def test_a_title_is_shown_without_the_sites_name(manual):
    (hit,) = manual.search("knots guide").hits
    assert (hit.title, hit.display_title) == ("Tie knots | Sea Guide", "Tie knots")
    assert marked(hit.display_title, hit.display_title_marks) == ["knots"]


def test_an_operator_is_found_and_marked(manual):
    (hit,) = manual.search("->").hits
    assert marked(hit.snippet, hit.snippet_marks) == ["->"]


def test_text_that_may_not_be_quoted_is_found_but_never_shown(manual):
    (hit,) = manual.search("bowline").hits
    assert hit.snippet and "bowline" not in hit.snippet + manual.page(hit.url).text


def test_the_text_of_a_page_or_a_section_keeps_its_lines(manual):
    assert manual.page(SITE + "knots#list").text == "Knots to tie\nTie knots, and tie knots again."
    whole = manual.page(SITE + "knots")
    assert whole.text.endswith("\nloop = bight -> turn\n  pull(loop)")
    assert [section.heading for section in whole.outline] == ["Tie knots", "Knots to tie", "Care", "Faults"]
    assert manual.page(SITE + "knots#absent") is manual.page(SITE + "absent") is None
