"""What tse.toml may say, and how a mistake in it is reported."""

import re
from pathlib import Path

import pytest

from tests.commands import tse
from tests.corpus import PROJECT
from tse.config.reading import read_config
from tse_common.errors import TseError
from tse_common.index.recipe import Curation

SITE = '[[site]]\nurl = "https://example.org/"\n'
EXAMPLE = re.search(r"```toml\n(.*?)```", (PROJECT / "docs/config.md").read_text(), re.S)[1]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("etc").mkdir()

    def read(text):
        Path("etc/tse.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_config(Path("etc/tse.toml"))

    return read


def command(stage):
    return [stage.command, *stage.arguments()]


def test_the_manuals_example_becomes_these_commands(read):
    config = read(EXAMPLE)
    wiki, docs = config.sites
    assert command(wiki.stage) == [
        *("crawl", "--depth=5", "--also=pdf", "-sUSER_AGENT=Example's search"),
        *("--out=etc/data/tse/wiki.example.org", "--forget=true", "--", "https://wiki.example.org/"),
    ]
    assert command(docs.stage) == [
        *("import", "--url=https://docs.example.org/", "--out=etc/data/tse/docs.example.org.imported"),
        *("--forget=true", "--", "etc/build/html"),
    ]
    assert (wiki.selection.ignore, docs.selection.ignore) == (".ad", "")
    assert command(config.serve) == ["serve", "--title=Example", "--port=8080", "--", "etc/all.index"]
    assert (config.every, config.meaning) == (6 * 3600, None)
    assert config.recipe.curation.pins["payroll"] == ["https://wiki.example.org/pay"]
    assert (config.recipe.readers, docs.selection.name) == ({"/hr/": ["hr", "user:ada"]}, "Docs")
    assert config.recipe.curation.boosts == {"/archive/": 0.5}


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read("\ufeff" + EXAMPLE.replace("\n", "\r\n")) == read(EXAMPLE)


def test_values_as_people_write_them(read):
    config = read(
        'index = "https://cluster.test:9200/docs"\nmodel = "mine"\n'
        '[pins]\npay = "HTTPS://Example.org/a b#dates"\n'
        '[serve]\nstats = false\nallow-origin = ["https://a.test", "https://b.test"]\n'
        '[[site]]\nseeds = "seeds.txt"\nmax-pages = "10"\nsitemap = true\nallow = ["a.test", "b.test"]\n'
    )
    assert command(config.serve) == [
        *("serve", "--no-stats", "--allow-origin=https://a.test", "--allow-origin=https://b.test"),
        *("--", "https://cluster.test:9200/docs"),
    ]
    assert command(config.sites[0].stage)[1:5] == [
        *("--seeds=etc/seeds.txt", "--max-pages=10", "--sitemap=true", "--allow=a.test,b.test")
    ]
    assert config.recipe.curation == Curation(pins={"pay": ["https://example.org/a%20b#dates"]})
    assert config.meaning == {"model": "mine", "base": Path("etc")}


def test_a_top_level_key_may_have_a_hyphen(read):
    assert read('query-prefix = "query: "\n' + SITE).meaning["query_prefix"] == "query: "


def test_two_parts_of_one_host_get_a_page_directory_each(read):
    config = read(SITE + SITE.replace("org/", "org/blog/"))
    assert [site.pages.name for site in config.sites] == ["example.org", "example.org_blog"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (SITE + "depth = 1\n\n" + SITE + "# depht\ndepht = 3\n", 8, "no key depht here. Did you mean depth?"),
        (SITE + "Depth = 3", 3, "Did you mean depth?"),
        (SITE + 'every = "6h"', 3, "every belongs at the top"),
        ("depth = 3\n" + SITE, 1, "depth belongs under a line [[site]]"),
        (SITE.replace("site", "sites"), 1, "Did you mean site?"),
        ('[site]\nurl = "a.test"', 1, "double brackets"),
        ('site = ["a.test"]', 1, "must be a table"),
        ("[[site]]\ndepth = 1", 1, "needs url"),
        (SITE + SITE, 3, "would share the page directory"),
        (SITE + "depth = true", 3, "depth must be a whole number"),
        (SITE + 'scope = "hots"', 3, "host, path or any"),
        (SITE + 'exclude = ["a", "b"]', 3, "one value"),
        (SITE + "max_pages = 1\nmax-pages = 2", 4, "twice"),
        (SITE + 'ignore = ["p", "a["]', 3, "a["),
        (SITE + 'wrapper = "absent.toml"', 3, "etc/absent.toml"),
        (SITE + 'depth = 1\nfolder = "site"', 3, "depth is for a site that is crawled"),
        ('[[site]]\nurl = "../etc"', 2, "write folder in place of url"),
        ("[[site]]\nurl = 5", 2, "text in quotes"),
        ("every = 6\n" + SITE, 1, "a number and a unit"),
        ('meaning = "yes"\n' + SITE, 1, "true or false"),
        ("[serve]\nprot = 1\n" + SITE, 2, "Did you mean port?"),
        ("[serve]\n\nport = 70000\n" + SITE, 3, "70000"),
        ('[serve]\nallow_origin = "a.test"\n' + SITE, 2, "not an origin"),
        ('synonyms = [\n["a", "b"],\n["c"],\n["d", "e"]]\n' + SITE, 3, "two or more"),
        ('synonyms = ["pto", "vacation"]\n' + SITE, 1, "list of groups"),
        ('[pins]\na = "https://a.test/"\nb = "/pay"\n' + SITE, 3, "whole URL"),
        ('[pins]\nsynonyms = [["a", "b"]]\n' + SITE, 2, "synonyms belongs at the top"),
        ('[boosts]\n"(" = 2\n' + SITE, 2, "regular expression"),
        ('hold = "soon"\n' + SITE, 1, "a number and a unit"),
        ('readers = ["hr"]\n' + SITE, 1, "under its [[site]]"),
        (SITE + "readers = 5", 3, "list of groups"),
        ('[readers]\n"/hr/" = ["hr"]\n"(" = ["hr"]\n' + SITE, 3, "regular expression"),
        ('[readers]\nindex = "all.index"\n' + SITE, 2, "index belongs at the top"),
        ('[fields]\ncourse = "a["\n' + SITE, 2, "a["),
        ('[fields]\nlang = ".a"\n' + SITE, 2, "lang"),
        ('index = "http://cluster.test/docs"\nbundle = "out"\n' + SITE, 2, "local index"),
        ('[boosts]\nguide = "high"\n' + SITE, 2, "must be a number"),
    ],
)
def test_a_mistake_is_refused_with_its_line(read, text, line, message):
    with pytest.raises(TseError) as refusal:
        read(text)
    assert str(refusal.value).startswith(f"etc/tse.toml, line {line}: ")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        '[[site]]\nurl = "https://alice:hunter2@example.org/"',
        SITE + 'password = "hunter2"',
        SITE + 'login = "https://example.org basic alice:hunter2"',
        SITE + 'redis = "redis://:hunter2@127.0.0.1"',
        SITE + 'settings = { HTTP_PASS = "hunter2" }',
        '[serve]\ntoken = "hunter2"\n' + SITE,
        'index = "https://alice:hunter2@cluster.test/docs"\n' + SITE,
    ],
)
def test_credentials_are_refused_and_not_repeated(read, text):
    with pytest.raises(TseError, match="TSE_LOGIN") as refusal:
        read(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no site"),
        (SITE.encode("utf-16"), "UTF-8"),
        (b"\nindex = all", "line 2"),
        (b"#" * 2**21, "limit"),
    ],
    ids=["empty", "UTF-16", "syntax", "large"],
)
def test_a_file_that_cannot_be_used_says_why(read, content, message):
    with pytest.raises(TseError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["example.org"], ["crawl", "https://example.org/"]),
        (['my "site"'], ["import", 'my "site"']),
        (["unbuilt", "--url", "example.org"], ["import", "unbuilt"]),
    ],
)
def test_init_writes_a_file_that_reads_and_never_replaces_one(tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    Path('my "site"').mkdir()
    tse("init", *arguments)
    tse("init", "other.test", status=1)
    (site,) = read_config(Path("tse.toml")).sites
    assert [site.stage.command, *site.stage.operands] == expected


def test_every_example_in_the_comments_of_init_is_valid(read):
    tse("init")
    config = read(re.sub(r"(?m)^# (?=\[|\S+ = )", "", Path("tse.toml").read_text()))
    assert all(vars(config.recipe.curation).values())
    assert config.sites[0].selection.ignore == ".cookie-banner"
