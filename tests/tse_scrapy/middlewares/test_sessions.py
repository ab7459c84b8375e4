"""What is fetched with a credential is private."""

import json
import shutil

import pytest

from tests.servers import Answer, Redis, Website, page
from tests.tse_scrapy.crawling import PROJECT, crawl, refusal, running, stored
from tse_common.pages import MARKER, read_crawl_record


def private(folder):
    record = read_crawl_record(folder)
    return {path for path, saved in stored(folder).items() if record.facts_of(saved.number).private}


def is_closed(folder):
    return not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))


def cached(request):
    text = "members" if request.headers["Authorization"] else "strangers"
    return (
        Answer(status=304)
        if request.headers["If-None-Match"]
        else Answer(page(text), headers={"ETag": '"1"'})
    )


@pytest.mark.parametrize(
    ("header", "expected"), [("Cookie", {"/"}), ("X-Key", {"/"}), ("Accept-Language", set())]
)
def test_a_header_from_a_setting(tmp_path, header, expected):
    with Website({"/": page()}) as site:
        crawl(f"-sDEFAULT_REQUEST_HEADERS={json.dumps({header: 'a=b'})}", seed=site.url, out=tmp_path / "p")
    assert (private(tmp_path / "p"), is_closed(tmp_path / "p")) == (expected, bool(expected))


@pytest.mark.parametrize(("has_login", "expected"), [(True, {"/", "/sibling"}), (False, set())])
def test_a_sites_own_cookie_counts_only_if_a_login_earned_it(tmp_path, has_login, expected):
    with Website({"/sibling": page()}) as sibling, Website() as site:
        site.routes["/"] = Answer(page("", f"{sibling.url}/sibling"), headers={"Set-Cookie": "id=1; Path=/"})
        login = {"TSE_LOGIN": f"{site.url} basic a:b" * has_login}
        crawl(seed=site.url, allow=sibling.host, out=tmp_path, env=login)
    assert sibling.requests[-1].headers["Cookie"] == "id=1" and private(tmp_path) == expected


def test_a_304_makes_a_page_private_and_only_a_new_copy_makes_it_public(tmp_path):
    pages = tmp_path / "p"
    with Website({"/": cached}) as site:
        login = {"TSE_LOGIN": f"{site.url} basic a:b"}
        crawl(seed=site.url, out=pages)
        assert not private(pages) and not is_closed(pages)
        crawl(out=pages, env=login)
        assert private(pages) == {"/"} and is_closed(pages)
        crawl(out=pages, full=1, env=login)
        crawl(out=pages)
    assert not private(pages) and b"strangers" in stored(pages)["/"].body


def test_a_file_that_the_queue_does_not_know_yet_is_private_where_others_are(tmp_path):
    with Website({"/": page()}) as site:
        crawl(seed=site.url, out=tmp_path, env={"TSE_LOGIN": f"{site.url} basic a:b"})
    (tmp_path / "2").write_text(f"{site.url}/new\n1\ntext")
    assert private(tmp_path) == {"/", "/new"}


def test_an_older_directory_that_remembers_a_login_is_private_at_once(tmp_path):
    pages = shutil.copytree(PROJECT / "tests/released/552cb26/finished", tmp_path / "p")
    assert not private(pages)
    marker = json.loads((pages / MARKER).read_text())
    marker["arguments"]["login"] = "/logins.txt"
    (pages / MARKER).write_text(json.dumps(marker))
    assert private(pages) == set(stored(pages))


@pytest.mark.slow
def test_a_workers_own_login_counts(tmp_path):
    with (
        Redis() as redis,
        Website({"/": page()}) as site,
        running(redis=redis.url, env={"TSE_LOGIN": f"{site.url} basic a:b"}) as worker,
    ):
        worker.stderr.readline()
        crawl(seed=site.url, out=tmp_path / "p", redis=redis.url)
    assert private(tmp_path / "p") == {"/"} and is_closed(tmp_path / "p")


def test_a_wrong_password_fails_though_the_form_links_to_open_pages(tmp_path):
    form = page("<form><input type=password></form>", "/privacy", title="Log in")
    with Website({"/": form, "/privacy": page("We keep no records.")}) as site:
        said = refusal(seed=site.url, out=tmp_path, env={"TSE_LOGIN": f"{site.url} cookie session=stale"})
    assert "only a login form" in said
