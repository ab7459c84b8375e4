"""Who may read each page of an index, and that nothing in it tells a reader of other pages."""

import json
import random
import stat

import pytest
from whoosh.index import open_dir

from indexer.build import build_index
from indexer.corpus import audiences
from querier.local_engine import LocalEngine
from tests.commands import tse
from tests.corpus import SITE, indexed, store_pages, tables_of
from tse_common.arrays import Lines
from tse_common.errors import TseError
from tse_common.index.addresses import ABSENT, AddressTable
from tse_common.index.format import Generation
from tse_common.index.recipe import Recipe, Selection
from tse_common.readers import ANONYMOUS, OWNER, reader_as

READERS = {"/hr/": ["hr"], "/sales/": ["sales", "user:ada"], "/staff/": ["signed-in"]}
STORIES = [
    " ".join(f"On day {day} the {animal} was seen." for day in range(9)) for animal in ("otter", "vole")
]


def known_to(index, reader=OWNER):
    """All that the index's columns say of each URL that the reader has."""
    tables = tables_of(index)
    table = AddressTable.from_arrays(tables.columns)
    urls = [
        url.removeprefix(SITE) for each in (tables.urls, table.copy_urls) for url in Lines(each).as_list()
    ]
    columns = table.columns_for(table.readable_by(reader))
    present = [address for address in range(table.size) if columns.documents[address] != ABSENT]

    def sharing(column, address):
        return {urls[other] for other in present if column[other] == column[address]}

    return {
        urls[address]: {
            "copies": sharing(columns.documents, address),
            "family": sharing(columns.families, address),
            "fields": {name: field.at(address) for name, field in columns.fields.items()},
            "date": int(columns.dates[address]),
            "version_rank": int(columns.version_ranks[address]),
            "original": urls[columns.documents[address]],
        }
        for address in present
    }


def whoosh_finds(index, field, word):
    with open_dir(index).searcher() as searcher:
        return sorted(each["url"].removeprefix(SITE) for each in searcher.documents(**{field: word}))


def random_site(chance):
    """Copies, versions, translations, tags and tracks, across the closed areas."""
    pages = {}
    for number in range(24):
        area = chance.choice(["", "", "hr/", "sales/", "staff/", "hr/staff/"])
        version, language = chance.choice(["v1/", "v2/", "v2/", ""]), chance.choice(["", "de/"])
        path = version + area + language + chance.choice("abc")
        text = chance.choice([*STORIES, f"Only on page {number}."])
        extra = chance.choice(
            ["", "", f"<i data-tse-filter='f{number % 3}:{number}'></i>", "<audio src=/x.mp3></audio>"]
        )
        pages[path] = (
            f"<html lang={'de' if 'de/' in path else 'en'}><title>{path[-1]}</title><p>{text}</p>{extra}"
        )
    return pages


def may_read(reader, path):
    return all(reader.may_read((tuple(names),)) for area, names in READERS.items() if area in f"/{path}")


@pytest.mark.parametrize("seed", range(3))
def test_a_reader_knows_what_an_index_of_only_their_pages_would_tell(tmp_path, seed):
    pages = random_site(random.Random(seed))
    whole = indexed(tmp_path / "whole", pages, readers=READERS)
    for number, names in enumerate(["", "hr", "hr,sales", "user:ada"]):
        reader = reader_as(names)
        own = {path: body for path, body in pages.items() if may_read(reader, path)}
        assert known_to(whole, reader) == known_to(indexed(tmp_path / str(number), own, readers=READERS))


def test_with_too_many_audiences_a_reader_still_has_just_their_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(audiences, "MAX_AUDIENCES", 3)
    pages = random_site(random.Random(5))
    whole = indexed(tmp_path, pages, readers=READERS)
    for names in ["", "hr", "hr,sales", "user:ada", "hr,signed-in"]:
        reader = reader_as(names)
        own = {path for path in pages if may_read(reader, path)}
        known = known_to(whole, reader)
        assert known.keys() - {"x.mp3"} == own
        assert all(each["original"] in known for each in known.values())


def test_a_private_copy_never_stands_for_a_public_page(tmp_path):
    index = indexed(tmp_path, {"hr/a": STORIES[0], "a/much/longer/path": STORIES[0]}, readers=READERS)
    assert known_to(index)["hr/a"]["original"] == "a/much/longer/path"


def test_a_link_text_counts_only_from_pages_that_all_the_targets_readers_may_read(tmp_path):
    paths = ["open", "hr/a", "hr/staff/a", "sales/a"]
    links = "".join(f"<a href=/{path}>{{word}}</a> " for path in paths)
    pages = {path: f"<p>About {path}.</p>" for path in paths}
    pages |= {"from": links.format(word="plain"), "hr/from": links.format(word="secret")}
    index = indexed(tmp_path, pages, readers=READERS)
    assert whoosh_finds(index, "links", "plain") == sorted(paths)
    assert whoosh_finds(index, "links", "secret") == ["hr/a", "hr/staff/a"]


def test_private_pages_do_not_make_a_public_pages_words_a_template(tmp_path):
    menu = "<div><a href=/p>Prices</a></div>"
    pages = {f"hr/{number}": f"{menu}<p>story {number}</p>" for number in range(9)} | {
        "open": f"{menu}<p>tale</p>"
    }
    assert whoosh_finds(indexed(tmp_path, pages, readers=READERS), "body", "prices") == ["open"]


def test_a_word_is_spelt_as_the_readers_own_pages_spell_it(tmp_path):
    pages = {"a": "<meta charset=utf-8>resumé", "hr/a": "<meta charset=utf-8>résumé", "sales/a": "resume"}
    tables = tables_of(indexed(tmp_path, pages, readers=READERS))
    table = AddressTable.from_arrays(tables.columns)
    term = Lines(tables.vocabulary).as_list().index("resume")
    spellings = [tables.spelling(term, table.readable_by(reader_as(names))) for names in ("", "hr", "sales")]
    assert spellings == ["resumé", "résumé", ""]


def test_patterns_replace_the_sites_readers_however_the_url_is_spelt(tmp_path):
    paths = ["home", "open/a", "OPEN/b", "Human%20Resources/a", "open/human%20resources/a"]
    pages = store_pages(tmp_path / "pages", {path: f"About {path}" for path in paths})
    recipe = Recipe(readers={"/open/": ["everyone"], "/Human Resources/": ["hr"]})
    build_index({pages: Selection(readers=("staff",))}, tmp_path / "index", recipe)
    seen = [list(known_to(tmp_path / "index", reader_as(names))) for names in ("", "staff", "hr")]
    assert seen == [["open/a"], ["home", "open/a", "OPEN/b"], ["open/a", *paths[3:]]]


def test_a_change_of_readers_needs_no_new_pages(tmp_path):
    index = indexed(tmp_path, {"a": "otter", "hr/a": "stoat"})
    for readers, public in ((READERS, ["a"]), ({}, ["a", "hr/a"])):
        assert build_index(tmp_path / "pages", index, Recipe(readers=readers)).private == 2 - len(public)
        assert list(known_to(index, ANONYMOUS)) == public


def test_a_bad_pattern_is_refused():
    with pytest.raises(TseError, match="not a regular expression"):
        Recipe(readers={"/hr/(": ["hr"]})


def test_files_with_private_text_are_closed_to_other_users(tmp_path):
    index = indexed(tmp_path, {"a": "otter", "hr/a": "stoat"})
    assert index.stat().st_mode & stat.S_IROTH
    build_index(tmp_path / "pages", index, Recipe(readers=READERS))
    assert not [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077]


def test_older_releases_refuse_the_index(tmp_path):
    index = indexed(tmp_path, {"hr/a": "stoat"}, readers=READERS)
    assert json.loads(Generation.live(index).manifest.read_text())["format"] > 2


def test_the_build_counts_private_pages_and_prints_the_line_that_opens_them(tmp_path):
    (tmp_path / "drive").mkdir()
    (tmp_path / "drive/pay.html").write_text("<p>doubloons</p>")
    tse("import", tmp_path / "drive", "--out", tmp_path / "pages")
    said = tse("index", tmp_path / "pages").stderr
    assert "1 private" in said and f"import --out {tmp_path / 'pages'} --readers everyone" in said
    tse("import", "--out", tmp_path / "pages", "--readers", "everyone")
    assert "private" not in tse("index", tmp_path / "pages").stderr.replace(str(tmp_path), "")


def test_one_url_in_two_directories_is_read_as_each_reader_may(tmp_path):
    directories = {
        store_pages(tmp_path / group, {"home": f"Welcome, {group}"}): Selection(readers=(group,))
        for group in ("hr", "sales")
    }
    build_index(directories, tmp_path / "index", Recipe())
    engine = LocalEngine(tmp_path / "index")
    for group in ("hr", "sales"):
        assert engine.for_reader(reader_as(group)).page(SITE + "home").text == f"Welcome, {group}"
