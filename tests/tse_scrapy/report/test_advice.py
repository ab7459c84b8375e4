"""The command that `why` prints brings the page in, and loses none."""

import random
import re
import shlex
import tomllib

import pytest

from tests.servers import page
from tests.tse_scrapy.crawling import explanation
from tests.tse_scrapy.simulation import SITE, File, Web
from tse_scrapy import cli
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.report.status import failures
from tse_scrapy.report.why import why
from tse_scrapy.states import State

HOSTS = [SITE, SITE, SITE, "http://b.test", "http://c.test:8080"]
ARGUMENTS = [
    {"depth": 0},
    {"depth": 1},
    {"allow": "b.test"},
    {"scope": "path"},
    {"exclude": "(?i)/OLD/|^http://c"},
    {"include": "/docs/"},
    {"max_pages": 4},
    {"max_pages_per_host": 3},
    {"max_hosts": 1},
    {"also": "audio"},
    {"order": "dfs"},
]


def random_site(chance):
    """Returns the URLs of its pages, and the site."""
    folders = ["docs", "docs", "old", "private", "a/a/a/a"]
    urls = [f"{SITE}/docs/"]
    urls += [
        f"{chance.choice(HOSTS)}/{chance.choice(folders)}/{n}'s.{chance.choice(['html', 'html', 'pdf'])}"
        for n in range(25)
    ]
    pages = {}
    for url in urls:
        robots = chance.choice(["", "", "", "", "noindex", "nofollow"])
        html = page(url, *chance.sample(urls, 4), head=f'<meta name="robots" content="{robots}">')
        pages[url.removeprefix(SITE)] = (
            File("%PDF", type="application/pdf") if url.endswith("pdf") else File(html)
        )
    return urls, pages | {"/robots.txt": "User-agent: *\nDisallow: /private"}


def advice_for(folder, url):
    """The arguments of the command that `why` prints, as `tse crawl` reads them, or None."""
    with CrawlQueue.open(folder) as queue:
        commands = [line for line in why(queue, url) if line.startswith("  ")]
    if not commands:
        return None
    (command,) = commands
    words = shlex.split(command)
    given = cli.crawl.make_context("crawl", words[words.index("crawl") + 1 :]).params
    assert given.pop("settings") == ()
    return given | {"seed": given.pop("url"), "url": None}


def searchable(web):
    """The URLs of the pages that an index would hold."""
    with CrawlQueue.open(web.folder) as queue:
        pages = map(queue.pages.read, queue.stored())
        return {page.url for page in pages if page.facts.ignore_robots or b"noindex" not in page.body}


@pytest.mark.parametrize("seed", range(12))
def test_following_the_advice_brings_the_page_in_and_loses_none(tmp_path, seed):
    chance = random.Random(seed)
    urls, pages = random_site(chance)
    web = Web(tmp_path, pages, seed)
    arguments = {name: value for some in chance.sample(ARGUMENTS, 4) for name, value in some.items()}
    web.crawl(seed=urls[0], stop_after=chance.choice([None, None, 2]), **arguments)
    if chance.random() < 0.2:
        with CrawlQueue.open(tmp_path) as queue:
            queue.clear()
    for url in chance.sample(urls, 3):
        before = searchable(web)
        given = advice_for(tmp_path, url)
        if given is None:
            assert url in before or "No command can" in explanation(tmp_path, url)
            continue
        web.crawl(**given)
        # Only a fetch can show that a page says noindex.
        if url not in searchable(web) and "It says noindex" in explanation(tmp_path, url):
            assert url in {entry.url for entry in web.stored()}
        else:
            assert url in searchable(web)
        assert before <= searchable(web)


def test_every_obstacle_is_named_and_what_is_remembered_is_kept(tmp_path):
    web = Web(tmp_path, {"/": ["/a"], "/a": ["http://c.test/manual.pdf"]})
    web.crawl(depth=1, allow="b.test", also="text")
    said = explanation(tmp_path, "http://c.test/manual.pdf")
    assert "on another host" in said and "also past the depth limit" in said
    assert said.endswith(f"--out {tmp_path} --allow b.test,c.test --depth 2 --also text,pdf")


def test_noindex_has_a_way_out_on_a_second_host_too(tmp_path):
    hidden = File(page(head='<meta name="robots" content="noindex">'))
    web = Web(tmp_path, {"/": ["/a", "http://b.test/"], "/a": hidden, "http://b.test/": hidden})
    web.crawl(allow="b.test")
    web.crawl(**advice_for(tmp_path, f"{SITE}/a"))
    assert searchable(web) == {f"{SITE}/", f"{SITE}/a"}
    web.crawl(**advice_for(tmp_path, "http://b.test/"))
    assert "http://b.test/" in searchable(web)


def test_under_a_project_file_it_gives_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("TSE_BUILDING", "/project/tse.toml")
    Web(tmp_path, {"/": ["/a"], "/a": ["http://c.test/old/manual.pdf"]}).crawl(depth=1, exclude="/old")
    with CrawlQueue.open(tmp_path) as queue:
        lines = [line for line in why(queue, "http://c.test/old/manual.pdf") if line.startswith("  ")]
    keys = tomllib.loads("\n".join(lines))
    assert "/project/tse.toml" in lines[0] and not re.search(
        keys.pop("exclude"), "http://c.test/old/manual.pdf"
    )
    assert keys == {"allow": ["c.test"], "depth": 2, "also": ["pdf"]}


def test_while_a_crawl_runs_it_says_to_wait(tmp_path):
    web = Web(tmp_path, {"/": ["http://c.test/"]})
    with web.open() as run:
        web.run(run)
        assert "Wait until it has ended" in explanation(tmp_path, "http://c.test/")


def test_a_broken_link_behind_a_redirect_is_linked_from_the_page(tmp_path):
    Web(tmp_path, {"/": ["/old"], "/old": "/older", "/older": "/missing"}).crawl()
    with CrawlQueue.open(tmp_path) as queue:
        assert [each["linked_from"] for each in failures(queue)] == [f"{SITE}/"]


@pytest.mark.parametrize("state", [State.GONE, State.LOGIN, State.TYPE])
def test_it_says_when_no_command_will_do(tmp_path, state):
    pages = {"/": ["/a"], "/a": File("", type="image/png") if state is State.TYPE else state}
    Web(tmp_path, pages).crawl()
    assert "No command can" in explanation(tmp_path, f"{SITE}/a") and not advice_for(tmp_path, f"{SITE}/a")


def test_nothing_is_being_fetched_once_the_crawler_is_dead(tmp_path):
    web = Web(tmp_path, {"/": []})
    with web.open() as run:
        web.deliver(run, run.take().job)
        run.take()
        assert "is being fetched" in explanation(tmp_path, f"{SITE}/")
    assert "is waiting in the queue" in explanation(tmp_path, f"{SITE}/")


def test_a_purged_url_comes_in_though_the_crawl_is_unfinished(tmp_path):
    web = Web(tmp_path, {"/": ["/a", "http://b.test/"], "/a": [], "http://b.test/": []})
    web.crawl(allow="b.test", stop_after=1)
    with CrawlQueue.open(tmp_path) as queue:
        queue.purge("b.test")
    web.crawl(**advice_for(tmp_path, "http://b.test/"))
    assert "http://b.test/" in searchable(web)
