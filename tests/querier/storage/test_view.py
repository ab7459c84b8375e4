"""A reader's answers equal those of an index of only their pages, on random sites and groups."""

import json
import random
from dataclasses import asdict

import pytest

from querier.opening import LiveIndex
from querier.query.options import Options
from querier.query.parser import QueryError
from querier.storage import postings
from tests.corpus import SITE, engine_for, finds, indexed, names
from tse_common.index.recipe import Curation
from tse_common.index.refusal import REFUSAL_FILE, RefusedBuild
from tse_common.readers import ANONYMOUS, OWNER, reader_as

RULES = {"/hr/": ["hr"], "/staff/": ["signed-in"], "/board/": ["user:ada", "board"]}
# Who may read each folder is written out again here, so that the test does not rest on the code's own rule.
FOLDERS = {
    "open": {"everyone", "signed-in", "hr", "hr,signed-in", "user:ada"},
    "hr": {"hr", "hr,signed-in"},
    "staff": {"signed-in", "hr,signed-in", "user:ada"},
    "hr/board": set(),
    "board": {"user:ada"},
}
COMMON = ["harbour", "pilot", "tide", "anchor", "rope", "winch", "quay", "ferry", "running", "runs"]
COMMON += ["the", "and", "is", "der", "und", "die"]
RARE = ["zanzibar", "zanzibars", "doubloon", "doubloons", "café", "cafe", "résumé", "marzipan", "marzipam"]
RARE += ["payslip", "pay", "slip"]
# Words that the pages of one folder alone have. Each is a typo or two from others.
OWN = {
    "open": ["kestrel", "plumbago", "señor"],
    "hr": ["kestrels", "plumbagu", "senor", "vellumar"],
    "staff": ["kestrol", "vellumor", "ropewinch"],
    "hr/board": ["quillop", "plumbagi"],
    "board": ["quillup", "kestril"],
}
TAGS = ["Pay", "pay", "Boats", "Secret plan", "Rota"]


def random_page(chance, urls, language, folder):
    def text(count):
        return " ".join(
            chance.choice(chance.choices([COMMON, RARE, OWN[folder]], [8, 1, 1])[0]) for _ in range(count)
        )

    head = f"<html lang={language}><meta charset=utf-8><title>{text(2)}</title>"
    for tag in chance.sample(TAGS, chance.randrange(3)):
        head += f'<meta property="article:tag" content="{tag}">'
    if chance.random() < 0.2:
        head += f'<meta property="article:published_time" content="202{chance.randrange(5)}-03-01">'
    body = "".join(f"<h2 id=s{n}>{text(2)}</h2><p>{text(12)}" for n in range(chance.randint(1, 3)))
    body += "".join(f' <a href="{SITE}{url}">{text(2)}</a>' for url in chance.sample(urls, 2))
    if chance.random() < 0.1:
        body += f'<span data-tse-filter="grade">{text(1)}</span>'
    if chance.random() < 0.15:
        track = {"@type": "MusicRecording", "name": text(2), "byArtist": text(1)}
        track["audio"] = {"contentUrl": f"{chance.randrange(10**6)}.mp3"}
        body += f"<script type=application/ld+json>{json.dumps(track)}</script>"
    return f"{head}<main>{body}</main>"


def random_site(chance):
    """By path: the folder that says who may read a page, and the page. Some have twins in other folders."""
    paths = {}
    for number in range(30):
        folder = chance.choice(["open", "open", *FOLDERS])
        paths[f"{folder}/p{number}"] = folder
    for number in range(4):
        for edition in chance.sample(["v1/en", "v2/en", "v3/en", "v2/de", "v3/fr"], 4):
            paths[f"docs/{edition}/d{number}"] = "hr" if edition.startswith("v3") else "open"
    pages = {}
    for path, folder in paths.items():
        language = path.split("/")[2] if path.startswith("docs") else chance.choice(["en", "en", "de"])
        page = random_page(chance, list(paths), language, folder)
        if path.startswith("docs"):
            page = page.replace("<title>", f"<title>Manual {path[-1]}</title><title>")
        elif pages and chance.random() < 0.2:
            page = chance.choice(
                [other for its, other in pages.values() if its in ("open", folder)] or [page]
            )
        pages[path] = folder, page
    return pages


def random_query(chance):
    words = [
        chance.choice(chance.choice([COMMON, COMMON, RARE, *OWN.values()]))
        for _ in range(chance.choice([1, 1, 2, 3, 4]))
    ]
    word, cut = words[-1], chance.randrange(len(words[-1]))
    words[-1] = chance.choice(
        [
            *(
                word,
                word,
                word,
                word + "x",
                word[:cut] + word[cut + 1 :],
                word[: cut + 1],
                f"{word[: cut + 1]}*",
                f"-{word}",
            ),
            *(f"and {word}", f"or {word}", f'"{word} tide"', "tag:pay", "lang:fr", "version:v3", "url:hr"),
            *("after:2022", f"grade:{word}"),
        ]
    )
    filters = chance.choice([[], [], [], ["lang=de"], ["tag=pay"], ["version=v2"], ["grade=tide"]])
    match = chance.choice(["best", "best", "best", "all", "any"])
    typing, languages = chance.random() < 0.3, chance.choice([[], ["fr"]])
    return " ".join(words), Options(
        match=match, typing=typing, filters=filters, facets=True, languages=languages
    )


def answer(engine, line, options):
    """All of an answer but its page numbers, its scores, and the order that they give."""
    try:
        found = engine.search(line, 100, 0, options).as_json() | {"took_ms": 0}
    except QueryError as error:
        return str(error)
    for name in ("hits", "near"):
        found[name] = {hit["url"]: hit | {"score": 0, "doc": 0} for hit in found[name]}
    return found


def overview(engine, urls):
    pages = [(engine.page(url), engine.facets_of(url), bool(engine.look_up(url))) for url in urls]
    origins = {name: origin.pages for name, origin in engine.origins().items()}
    starts = [engine.best_titles(5, languages) for languages in ([], ["de"], ["fr"])]
    documents = [each | {"doc": 0} for each in engine.documents()]
    return len(engine), engine.facets(), engine.artists(), origins, starts, pages, documents


@pytest.mark.parametrize("seed", [1, 2])
def test_a_reader_gets_what_an_index_of_only_their_pages_gives(tmp_path, seed):
    chance = random.Random(seed)
    site = random_site(chance)
    urls = [SITE + path for path in site]
    curation = Curation(
        synonyms=[["doubloon", "sovereign"]], pins={word: chance.sample(urls, 3) for word in COMMON[:4]}
    )
    recipe = {"readers": RULES | {"/v3/": ["hr"]}, "curation": curation}
    whole = engine_for(tmp_path / "whole", {path: page for path, (_, page) in site.items()}, **recipe)
    for number, groups in enumerate(["everyone", *chance.sample(sorted(FOLDERS["open"] - {"everyone"}), 2)]):
        # A page that has gone keeps its number, and loses its body.
        own = {path: page if groups in FOLDERS[folder] else "" for path, (folder, page) in site.items()}
        expected = engine_for(tmp_path / str(number), own, **recipe)
        engine = whole.for_reader(ANONYMOUS if groups == "everyone" else reader_as(groups))
        assert 0 < len(engine) < len(whole)
        assert overview(engine, urls) == overview(expected, urls)
        for _ in range(50):
            line, options = random_query(chance)
            assert answer(engine, line, options) == answer(expected, line, options), (line, asdict(options))
            assert engine.completions(line) == expected.completions(line), line


def test_page_numbers_do_not_tell_a_visitor_how_many_pages_are_private(tmp_path):
    pages = {"a": "otter one", "hr/b": "pay", "c": "otter two"}

    def numbers(engine):
        return [hit.doc for hit in engine.search("otter").hits]

    mixed = engine_for(tmp_path / "mixed", pages, readers=RULES)
    public = engine_for(tmp_path / "public", pages)
    assert numbers(mixed) == numbers(public.for_reader(ANONYMOUS)) == [1, 3]
    assert numbers(mixed.for_reader(ANONYMOUS)) == [0, 0]


def test_a_wide_prefix_finds_the_commonest_of_the_readers_words_and_every_title(tmp_path, monkeypatch):
    monkeypatch.setattr(postings, "MAX_PREFIX_POSTINGS", 3)
    pages = {f"common{n}": f"boat number{n}" for n in range(3)}
    pages |= {"rare": "bosun", "titled": "<title>Bollard</title>iron", "whole": "bo"}
    pages |= {f"hr/{n}": f"bosun number{n}" for n in range(5)}
    engine = engine_for(tmp_path, pages, readers=RULES).for_reader(ANONYMOUS)
    assert sorted(finds(engine, "bo*")) == ["common0", "common1", "common2", "titled", "whole"]
    assert finds(engine, "bos*") == ["rare"]


def test_a_private_spelling_does_not_make_a_public_page_match(tmp_path):
    pages = {"open": "the projectbluefalcon folder", "hr/plan": "ProjectBlueFalcon starts in May"}
    engine = engine_for(tmp_path, pages, readers=RULES)
    assert finds(engine.for_reader(ANONYMOUS), "bluefalcon") == []
    assert finds(engine.for_reader(ANONYMOUS), "projectbluefalcons") == ["open"]
    assert "hr/plan" in finds(engine.for_reader(reader_as("hr")), "bluefalcon")


def test_a_hidden_page_gives_nothing(tmp_path):
    track = {
        "@type": "MusicRecording",
        "name": "Ebb",
        "byArtist": "Trio",
        "audio": {"contentUrl": "/ebb.mp3"},
    }
    pages = {
        "en/tides": "<html lang=en><title>Tides</title>The harbour zanzibar <a href=/de/tides>x</a>",
        "de/tides": "<html lang=de><title>Gezeiten</title>Der harbour doubloons",
        "songs": f"<title>Songs</title>harbour<script type=application/ld+json>{json.dumps(track)}</script>",
    }
    whole = engine_for(tmp_path, pages)
    engine = whole.for_reader(OWNER, {SITE + "de/tides", SITE + "ebb.mp3", SITE + "absent"})

    def traces(each):
        return [
            each.search("doubloonz").suggestion,
            each.completions("doub"),
            each.page(SITE + "de/tides"),
            each.search("zanzibar", options=Options(match="best")).hits[0].others,
            "Gezeiten" in each.best_titles(5, ["de"]),
            each.facets()["lang"].get("de"),
            each.artists(),
        ]

    assert all(traces(whole)) and not any(traces(engine))
    assert (len(engine), sorted(names(engine.search("harbour").hits))) == (2, ["en/tides", "songs"])


def test_a_copy_stands_in_for_a_hidden_original(tmp_path):
    engine = engine_for(tmp_path, {"a": "otter", "deep/b": "otter"}).for_reader(OWNER, [SITE + "a"])
    assert names(engine.search("otter").hits) == ["deep/b"]
    assert [each["url"] for each in engine.documents()] == [SITE + "deep/b"]


def test_a_reader_with_no_pages_gets_empty_answers(tmp_path):
    engine = engine_for(tmp_path, {"a": "<title>Pay</title>doubloons"}, readers={".": ["hr"]}).for_reader(
        ANONYMOUS
    )
    for line in ("doubloons", "how is the doublon", "-pay", "pay and tide", "doub*", ""):
        for match in ("all", "best"):
            found = engine.search(
                line, options=Options(match=match, filters=["tag=a"], facets=True, typing=True)
            )
            assert not (found.total or found.near or found.suggestion or any(found.facets.values()))
    assert not (len(engine) or engine.best_titles(3, ["en"]) or engine.origins() or engine.completions("d"))
    assert engine.has_private_pages()


def test_a_page_that_is_withdrawn_while_a_build_is_held_leaves_at_once(tmp_path):
    folder = indexed(tmp_path, {"a": "otter one", "b": "otter two"})
    live = LiveIndex(folder)
    assert live.engine().search("otter").total == 2
    refusal = RefusedBuild("Held.", refused_at=0, lost=1, live=2, withdrawn=[SITE + "b"])
    (folder / REFUSAL_FILE).write_text(json.dumps(refusal._asdict()))
    assert names(live.engine().search("otter").hits) == ["a"]
