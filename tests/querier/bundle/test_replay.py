"""Python works out each case, and the browser's engine must get the same."""

import json
import random
from unittest.mock import patch

import pytest
from rapidfuzz.distance import OSA

from querier.bundle import pages, terms, words
from querier.bundle.endings import affix_rules
from querier.bundle.writer import write_bundle
from querier.local_engine import LocalEngine
from querier.query.options import Options
from querier.query.parser import QueryError
from tests.corpus import SITE, indexed
from tests.querier.bundle import node, sites
from tse_common.arrays import key_of
from tse_common.readers import ANONYMOUS
from tse_common.text import words as word_rules
from tse_common.text.dictionary import listed_words
from tse_common.text.korean import without_particle
from tse_common.text.parts import with_parts
from tse_common.text.stems import stem

_PARTS = """
    a Zebra doSomething XMLHttpRequest URLs v2 3.11 max_size std :: ++ C # -- - . $ @ \\ ' ’ _ ( ) -> <= ! ?
    É ß ẞ İ ı ς Σ ǅ ø œ ﬁ ² ½ ٢ ५ ９ Ａ ﾃ 東京 𠮷 の ー 학교 에서 를 ภา ก่ أَل ة ى שָׁ कि ё 🦊 🇩🇪 € § →
"""
PARTS = [*_PARTS.split(), *"\u0301\u00ad\u200b\u2011\x01\x85\ufeff\u0640", *" " * 8, "x" * 120]

CLUB_QUERIES = [
    *("permit", "renewing", "runs", "party", "how do I renew my permit", "mooring late payment", "Mooring"),
    *("payment", "early payment", "tide tables", "the", "", "?", "zzzz", "permit zzzz", "cafe", "café", "🦊"),
    *("maintenence", "amintenance", "naintenance", "explicit", "cors", "maintena", "harbor master", "foz"),
    *("TimeoutError", "Client.fetchPage", "fetchpage", "max_wait_time", "wait_time", "max_wiat_time", "2711"),
    *("rm -rf", "--force", "-rf", "std::vector", "->", "c++", "C#", "wifi", "3.11", "payslip", "back up"),
    *(
        '"red fox jumps"',
        '"high tide"',
        '"tide high"',
        'fox -"fox jumps over"',
        "fox -tide",
        "-fox",
        "oncall",
    ),
    *("tide and permit", "tide and shed", "shed or tunnel", "(shed or noon) fox", "title:tide", "mainten*"),
    *("pto", "vessels", "paid time off", "costs", "what are the costs", "scandal", "embezzled", "regatta"),
    *("snapshot", "tunnel", "tape", "modem", "wie kann ich einen snapshot erstellen", "haus", "hafen"),
    *(
        "tunnel url:/v1/",
        "regatta site:wiki.docs.test",
        "url:café",
        "site:docs.test/en/v1",
        "snapshot lang:de",
    ),
    *("regatta after:2022", "before:2022-13", "boat:dinghy", 'boat:"big yacht"', "dinghy", "nest reeds"),
    *("swordfish", "bowline", "nothing but a title", "double the lines at high tide", "uber wasser"),
    *(
        "artist:ada",
        "artist:a*",
        "artist:t*",
        "album:songs",
        "x " * 600,
        "(" * 40,
        "constructor __proto__ toString",
    ),
]
CLUB_CASES = [
    *((query, {}) for query in CLUB_QUERIES),
    *(
        (query, {"typing": True})
        for query in ("m", "moor", "tide t", "tide tab", '"red f', "maintane", "rm -r")
    ),
    *((query, {"typing": True}) for query in ("net.Cl", "vess", "late pay", "permit ")),
    *(
        ("regatta", {"filters": each})
        for each in (["boat=dinghy"], ["after=2022"], ["boat=dinghy", "type=html"])
    ),
    *(("", {"filters": each}) for each in (["lang=de"], ["version=1"], ["lang"], ["after=soon"], ["size=9"])),
    ("regatta", {"sort": "date"}),
    ("regatta", {"limit": 1, "offset": 1}),
    ("snapshot", {"languages": ["de-AT"]}),
    ("snapshot", {"filters": ["version=1", "lang=en"]}),
    ("maintenence", {"correct": False}),
]
SCRIPT_QUERIES = """
    东京大学 "东京大学" "京大学的" 怎样申请许可证 𠮷野 港 ボートの予約 テスト api 학교 도서관에서 API를
    ห้องสมุด ห้องสมุดอยู่ที่ไหน مكتبة بالميناء 2024 ספרייה בנמל पुस्तकालय लड़की
    библиотеки елка ΔΡΌΜΟΣ ecole écoles coeur bàn bán
"""
COLLECTIONS = {
    "club": (sites.CLUB, sites.CLUB_OPTIONS, CLUB_CASES),
    "scripts": (sites.SCRIPTS, {}, [(query, {}) for query in SCRIPT_QUERIES.split()]),
    "turkish": (
        sites.TURKISH,
        {},
        [(query, {}) for query in ("ev", "evlerde", "kapıları", "ISTANBUL", "liman'a")],
    ),
    "german": (
        sites.GERMAN,
        {},
        [(query, {}) for query in ("urlaub", "Anträge", "reisekosten", "haus", "gebühr")],
    ),
}


def bundled(folder, site, **options):
    """The Python engine for anybody, and a bundle whose tables are cut as a large site's are."""
    index = indexed(folder, site, **options)
    with (
        patch.object(terms, "_PIECE_BYTES", 300),
        patch.object(pages, "_TEXT_BYTES", 200),
        patch.object(pages, "_TITLE_BYTES", 100),
        patch.object(words, "_PIECE_BYTES", 300),
    ):
        write_bundle(index, folder / "tse")
    return LocalEngine(index).for_reader(ANONYMOUS), folder / "tse"


def answer_of(engine, query, limit=10, offset=0, **options):
    try:
        answer = engine.search(query, limit, offset, Options(match="best", facets=True, **options))
    except QueryError as error:
        return {"QueryError": str(error)}
    return json.loads(json.dumps(answer.as_json()))


def scores_taken_out(answer):
    """Each hit's score by its URL, in order. The answer is left with its hits sorted by URL."""
    answer.pop("took_ms", None)
    lists = [answer.get("hits", []), answer.get("near", [])]
    scores = {hit["url"]: hit.pop("score") for hits in lists for hit in hits}
    for hits in lists:
        hits.sort(key=lambda hit: hit["url"])
    return scores


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    return bundled(tmp_path_factory.mktemp("club"), sites.CLUB, **sites.CLUB_OPTIONS)


def test_text_is_cut_and_folded_alike():
    chance = random.Random(1)
    texts = ["".join(chance.choices(PARTS, k=chance.randint(1, 6))) for _ in range(3000)]
    tokens = sorted({token for text in texts for token in word_rules.typed_tokens(text)})
    own_words = sorted({word for token in tokens for word in word_rules.words(token)})
    functions = {
        "split": (word_rules.split, texts),
        "textKey": (word_rules.text_key, texts),
        "bareTokens": (lambda text: list(map(without_particle, word_rules.typed_tokens(text))), texts),
        "terms": (lambda token: list(map(list, word_rules.terms(token))), tokens),
        "fold": (word_rules.fold, tokens),
        "accentedTerm": (lambda word: word_rules.accented_term(word) or "", own_words),
        "withParts": (lambda word: list(with_parts(word)), own_words),
    }
    cases = {(name, each): function(each) for name, (function, given) in functions.items() for each in given}
    assert dict(zip(cases, node.call("words.js", list(cases)), strict=True)) == cases


def test_stems_have_the_same_keys_and_words_the_same_distances():
    texts = ["", "en renew", "de häus", "ru гаван", "x" * 128]
    assert node.call("blake2b.js", [("keyOf", text) for text in texts]) == [
        key_of(text) >> 32 & 0xFFFFFFFF for text in texts
    ]
    chance = random.Random(1)
    pairs = [["".join(chance.choices("abc", k=chance.randint(0, 7))) for _ in "ab"] for _ in range(500)]
    assert node.call("spelling.js", [("distance", *pair) for pair in pairs]) == [
        OSA.distance(*pair) for pair in pairs
    ]


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "ru"])
def test_the_rules_for_endings_lead_to_what_the_stemmer_gives(language):
    sample = random.Random(1).sample([word for word in listed_words(language) if word.isalpha()], 200)
    rules = affix_rules(language)
    found = node.call("stems.js", [("likelyStems", word_rules.fold(word), rules) for word in sample])
    right = [word_rules.fold(stem(word, language)) in own for word, own in zip(sample, found, strict=True)]
    assert sum(right) >= 0.9 * len(sample)


@pytest.mark.parametrize("name", COLLECTIONS)
def test_answers_are_those_of_the_python_engine(name, tmp_path):
    site, options, cases = COLLECTIONS[name]
    cases = [(query, {"limit": 50} | own) for query, own in cases]
    engine, bundle = bundled(tmp_path, site, **options)
    answers = node.ask(bundle, *(("search", query, own | {"facets": True}) for query, own in cases))
    assert sum(bool(answer.get("hits")) for answer in answers) > 0.7 * len(cases)
    for (query, own), answer in zip(cases, answers, strict=True):
        expected = answer_of(engine, query, **own)
        scores, expected_scores = scores_taken_out(answer), scores_taken_out(expected)
        assert answer == expected, (query, own)
        # A bundle has no positions, and rounds lengths and leads. So hits that score alike may change places.
        assert scores == pytest.approx(expected_scores, rel=0.15), (query, own)
        in_order = [expected_scores[url] for url in scores]
        assert in_order == pytest.approx(list(expected_scores.values()), rel=0.1), (query, own)


def test_a_larger_site_is_ranked_alike(tmp_path):
    site = sites.made_up(60)
    engine, bundle = bundled(tmp_path, site)
    chance = random.Random(2)
    texts = [document["text"].split() for document in engine.documents()]
    queries = [" ".join(chance.sample(text, chance.randint(1, 3))) for text in texts]
    queries += [f'"{" ".join(text[5 : 5 + chance.randint(2, 3)])}"' for text in texts]
    queries += [f"{letter}*" for letter in "bkv"]
    firsts = 0
    for query, answer in zip(queries, node.search(bundle, *queries), strict=True):
        expected = answer_of(engine, query)
        assert answer["total"] == expected["total"], query
        firsts += answer["hits"][0]["link"] == expected["hits"][0]["link"]
    assert firsts >= 0.9 * len(queries)


def test_the_box_gets_the_same_help_from_both(club):
    engine, bundle = club
    lines = ["per", "Mo", "the ma", "fox ma", "net.", "tide ", "zzz"]
    links = [f"{SITE}de/v2/backup.html", f"{SITE}en/v1/fax/?x#y", f"{SITE}en/v1/gone", f"{SITE}gone"]
    *helped, overview = node.ask(
        bundle,
        *(("complete", line) for line in lines),
        *(("facetsOf", link) for link in links),
        ("overview", "de"),
    )
    assert helped == [*map(engine.completions, lines), *map(engine.facets_of, links)]
    assert overview["size"] == len(engine)
    assert overview["facets"] == {name: own for name, own in engine.facets().items() if len(own) > 1}
    assert sorted(overview["examples"]) == sorted(engine.best_titles(8, ["de"]))
