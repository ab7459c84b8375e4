"""`--match best`: questions, typos, half-typed words, flags, and what still binds."""

import pytest

from querier.query.options import Options
from tests.corpus import engine_for, finds, names


def page(title, text, language="en"):
    return f"<html lang={language}><title>{title}</title><p>{text}"


PAGES = {
    "moorings": page("Moorings", "Renew a mooring each spring. The harbour office keeps a waiting list."),
    **{
        f"log{n}": page(f"Log {n}", f"How do I say what I did with my day {n}? The harbour was calm.")
        for n in range(12)
    },
    "anchors": page("Anchors", "An anchor holds the boat. Drop the anchor in sand."),
    "kit": page("Kit list", "Bring an anchr, a lifejacket and a flare."),
    "wales": page("Wales", "Wales has a long coast, and a first aid post."),
    "whales": page("Whales", "Whales pass in May. Whales sing. See the whales from the lookout."),
    "crew": page("Crew rota", "The crew is on watch by turns."),
    "roses": page("Garden", "Roses, more roses, and a crew of gardeners."),
    "rosebeds": page("Beds", "Roses need sun."),
    "rope": page("Splicing", "Use a fid to splice rope."),
    **{f"fiddle{n}": page(f"Tune {n}", "A tune for the fiddle.") for n in range(3)},
    "tar": page("Packing charts", "Run <code>tar -xz -level=9</code> on the file."),
    "pitch": page("Caulking", "Warm the tar and the pitch."),
    "segel": page("Segel", "Das Segel flicken wir im Winter.", "de"),
    "klage": page("Klage", "Wie kann ich das nur? Wie kann ich mein Glück finden, und wo?", "de"),
    "zh": page("潮汐", "港口每天有两次涨潮，渔船在涨潮时出海。", "zh"),
    "zh2": page("闲话", "我们的问题是什么？这是什么时候的事？", "zh"),
    "fr": page("Voile", "Réparer une voile.", "fr"),
    "fr2": page("Plainte", "Qu'est-ce que la vie? Comment puis-je le dire?", "fr"),
    "ja": page("灯台", "灯台は夜に船を案内します。", "ja"),
    "th": page("เรือ", "เรือประมงออกจากท่าตอนเช้า", "th"),
    "th2": page("อาหาร", "ร้านอาหารเปิดตอนเย็น ฉันจะไปได้อย่างไร", "th"),
    "bins": page("Waste", "Each bin has a tag. Empty the bin on tide tables day."),
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return engine_for(tmp_path_factory.mktemp("best"), PAGES)


def ask(engine, line, **options):
    return engine.search(line, 100, 0, Options(match="best", **options))


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("how do I renew my mooring", "moorings"),
        ("what is the waiting list for a berth or a buoy?", "moorings"),
        ("wie kann ich mein Segel flicken", "segel"),
        ("渔船是什么时候出海的", "zh"),
        ("灯台はいつ船を案内しますか", "ja"),
        ("เรือประมงออกกี่โมง", "th"),
        ("life jacket", "kit"),
        ("firstaid", "wales"),
        ("look-out", "whales"),
        ("tidetable", "bins"),
        ("firstaids", "wales"),
        ("tar -xz", "tar"),
        ("what does tar -xz do", "tar"),
        ("what is tar -xz?", "tar"),
        ("tar -level=9", "tar"),
        ("where is the waiting list (a paper version)?", "moorings"),
    ],
)
def test_the_page_that_is_meant_comes_first(engine, line, first):
    answer = ask(engine, line)
    assert (names(answer.hits)[0], answer.corrected, answer.near) == (first, None, [])


def test_stopwords_bring_no_hits_and_the_tail_is_cut(engine):
    assert names(ask(engine, "how do I splice my rope").hits) == ["rope"]
    assert ask(engine, "how do I xqzvk").total == ask(engine, "鲸鱼唱歌").total == 0
    assert ask(engine, "harbour").total == 13
    assert ask(engine, "whales lookout anchor crew sun fid tar flare").total == 5


@pytest.mark.parametrize(
    ("line", "only"),
    [("qu'est-ce que la voile", "fr"), ("ฉันจะจอดเรือได้อย่างไร", "th"), ("whats a fid", "rope")],
)
def test_the_words_of_a_question_are_stopwords(engine, line, only):
    assert names(ask(engine, line).hits) == [only]


def test_a_stopword_of_another_of_the_sites_languages_is_a_content_word(engine):
    assert ask(engine, "flare tag", explain=True).rewrite == ["flare: wanted", "tag: wanted"]


def test_pages_with_every_word_lead_and_the_others_say_what_they_lack(engine):
    hits = ask(engine, "the crew roses").hits
    assert (names(hits)[0], hits[0].lacks) == ("roses", [])
    assert dict(zip(names(hits), (hit.lacks for hit in hits), strict=True))["crew"] == ["roses"]
    assert ask(engine, "渔船的价格").hits[0].lacks == ["的价格"]
    assert ask(engine, "灯台を案内").hits[0].lacks == []


@pytest.mark.parametrize(
    ("line", "corrected", "first"),
    [
        ("moorngs", "moorings", "moorings"),
        ("Crwe rota", "Crew rota", "crew"),
        ("title:cualking", "title:caulking", "pitch"),
        ("anchr", "anchor", "anchors"),  # The site has this typo too, once.
        ("will an anchr hold my boat in sand", "will an anchor hold my boat in sand", "anchors"),
        ("bring anchr", None, "kit"),  # No page has "bring" with "anchor".
        ("wales", None, "wales"),  # Rarer than "whales", but a word of the site.
    ],
)
def test_a_typo_is_searched_as_the_word_that_was_meant(engine, line, corrected, first):
    answer = ask(engine, line)
    assert (answer.corrected, names(answer.hits)[0]) == (corrected, first)


def test_what_was_typed_can_still_be_found(engine):
    assert "kit" in names(ask(engine, "anchr").hits)
    assert names(ask(engine, "anchr", correct=False).hits) == names(ask(engine, '"anchr"').hits) == ["kit"]
    answer = ask(engine, "moorngs", correct=False)
    assert (answer.total, answer.corrected, answer.suggestion) == (0, None, "moorings")


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("crew ro", "crew"),
        ("fid", "rope"),
        ("moo", "moorings"),
        ("mooir", "moorings"),
        ("noorings", "moorings"),
        ("tar -x", "tar"),
        ('"waiting li', "moorings"),
    ],
)
def test_the_last_word_may_be_unfinished(engine, line, first):
    assert names(ask(engine, line, typing=True).hits)[0] == first


def test_a_word_that_is_barely_begun_brings_no_hits_of_its_own(engine):
    assert sorted(names(ask(engine, "crew ro", typing=True).hits)) == ["crew", "roses"]
    assert "rosebeds" in names(ask(engine, "crew rose", typing=True).hits)


def test_a_space_or_a_quote_finishes_the_last_word(engine):
    assert len(finds(engine, "fid", typing=True)) == 4
    assert finds(engine, "fid ", typing=True) == finds(engine, '"fid"', typing=True) == ["rope"]


def test_completions_come_from_the_pages_with_the_earlier_words(engine):
    assert engine.completions("ro")[0] == "rota"
    assert engine.completions("Splice ro") == ["Splice rope"]
    assert engine.completions("how do I spl") == ["how do I splicing", "how do I splice"]
    assert engine.completions("title:Cau") == ["title:Caulking"]
    assert engine.completions("splice ") == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("crew and roses", "roses"),
        ("crew and roses anchor", "roses"),
        ("garden error: crew and roses failed", "roses rosebeds crew"),
        ("is there a crew AND roses", "roses"),
        ("fid or pitch", "pitch rope"),
        ("(fid or pitch) warm", "pitch rope"),
        ('"need sun" roses', "rosebeds"),
        ("title:garden roses", "roses"),
        ("roses url:beds", "rosebeds"),
        ("segel lang:zh", ""),
        ("tar -pitch", "tar"),
        ("(crew roses) anchor", "roses"),
        ("is there a (crew and roses)", "roses"),
    ],
)
def test_operators_bind(engine, line, expected):
    assert sorted(names(ask(engine, line).hits)) == sorted(expected.split())


def test_the_answer_names_its_negations_and_explains_its_words(engine):
    assert ask(engine, 'tar -xz -pitch (file -"no such")').excluded == ["pitch", '"no such"']
    assert finds(engine, "tar -xz") == ["pitch"]
    assert ask(engine, "where is my life jacket", explain=True).rewrite[:4] == [
        "where: filler, weight 0",
        "is: filler, weight 0",
        "my: filler, weight 0",
        "life: wanted, or lifejacket (spacing, 0.9)",
    ]
    assert ask(engine, "moorngs", explain=True).rewrite == ["moorings: wanted, corrected from moorngs"]


def test_an_and_that_finds_nothing_gives_the_closest_pages(engine):
    answer = ask(engine, "splcie and backoff")
    assert (answer.total, names(answer.near), answer.near[0].lacks) == (0, ["rope"], ["backoff"])
    assert ask(engine, '"splice rope" and backoff').near == []


def test_a_value_of_any_field_is_a_filter_and_other_colons_are_text(tmp_path):
    pages = {
        "soup": '<p data-tse-filter="diet:Gluten free">Soup for the moon feast',
        "pie": '<p data-tse-filter="diet:vegan">Pie is a type of diet, but not gluten free, on the moon',
    }
    engine = engine_for(tmp_path, pages)
    assert finds(engine, 'Diet:"gluten FREE"', match="best") == ["soup"]
    assert finds(engine, 'moon -diet:"gluten free"', match="best") == ["pie"]
    assert finds(engine, "moon diet:vegan", match="best") == ["pie"]
    assert finds(engine, "type:moon", match="best") == finds(engine, "type moon", match="best")
    assert finds(engine, 'diet:"not gluten"', match="best") == ["pie"]
