"""The hints that a crawl ends with."""

import shlex

import pytest

from tests.servers import page
from tests.tse_scrapy.crawling import depths
from tests.tse_scrapy.simulation import SITE, File, Web
from tse_scrapy.report.health import health_of
from tse_scrapy.report.summary import summary

NAMES = [f"topic{n}" for n in range(12)]


def summed_up(web, **arguments):
    with web.open(**arguments) as run:
        web.run(run)
        report = summary(run, run.end(), 0)
        return "\n".join([*report.lines, *report.error])


def robots(content):
    return f'<meta name="robots" content="{content}">'


def test_the_exclude_for_a_wiki_leaves_out_its_copies_and_forms_and_nothing_else(tmp_path):
    pages = {}
    for name in NAMES:
        article = f"/w?title={name}"
        pages[article] = File(page(f"All about {name}"))
        pages[f"{article}&print=yes"] = pages[article]
        pages[f"{article}&action=edit"] = File(page(f"Editing {name}", head=robots("noindex,nofollow")))
        pages[f"{article}&action=editors"] = File(page(f"Who wrote {name}"))
    web = Web(tmp_path, {"/": list(pages), **pages, "/old": []})
    said = summed_up(web, exclude="/old")
    assert "12 URLs with print= gave copies" in said and "12 URLs with action=edit gave" in said
    assert "says nofollow" not in said
    exclude = shlex.split(said.splitlines()[-2])[-1]
    assert exclude.startswith("/old|") and "gave copies" not in summed_up(web, exclude=exclude)
    assert set(depths(tmp_path)) == {"/", *(path for path in pages if path.endswith((*NAMES, "editors")))}


def test_copies_that_have_no_plain_address_are_named_with_the_cost(tmp_path):
    pages = {f"/calendar?month={n}": File(page(f"No events as of 10:{n + 10}")) for n in range(20)}
    assert "with the 1 page found at no other address" in summed_up(
        Web(tmp_path, {"/": list(pages), **pages})
    )


def test_a_parameter_that_chooses_the_page_is_not_named(tmp_path):
    pages = {f"/item?id={n}": File(page(f"Item {n}")) for n in range(20)}
    assert "--exclude" not in summed_up(Web(tmp_path, {"/": list(pages), **pages}))


@pytest.mark.parametrize("content", ["nofollow", "none"])
def test_a_crawl_that_nofollow_ends_says_so_and_robots_0_goes_on(tmp_path, content):
    pages = {
        "/": File(page("", "/a", "http://b.test/", head=robots(content))),
        "/a": [],
        "http://b.test/": [],
    }
    rules = "User-agent: *\nDisallow: /a\nDisallow: /$"
    web = Web(
        tmp_path,
        pages | {"/robots.txt": rules.removesuffix("Disallow: /$"), "http://b.test/robots.txt": rules},
    )
    said = summed_up(web, allow="b.test")
    assert f"no further than {SITE}/, which says nofollow" in said and "--robots 0" in said
    assert "says nofollow" not in summed_up(web, robots=0)
    assert web.fetched == ["/", "/", "/a"]


def test_a_site_that_has_moved_to_another_host_ends_with_the_command_that_follows_it(tmp_path):
    pages = {f"/{name}": File(page(f"All about {name}")) for name in NAMES}
    pages["/"] = File(page("Home", *pages))
    web = Web(tmp_path, pages)
    web.crawl()
    moved = {f"http://new.test{path}": file for path, file in pages.items()}
    web.pages = {path: f"http://new.test{path}" for path in pages} | moved
    said = summed_up(web)
    assert said.endswith(f"--out {tmp_path} http://new.test/") and "--prune" not in said
    assert web.crawl(seed="http://new.test/").held == 0
    assert {entry.url for entry in web.stored()} == set(moved)


FORM = "<form><label>User</label><input name=u><input type=password name=p></form>"


@pytest.mark.parametrize(
    ("pages", "fails"),
    [
        ({"/": File(page(FORM))}, True),
        (
            {
                "/": "/in",
                "/in": File(page(FORM, "/reset")),
                "/reset": File(page("Mail", title="New password")),
            },
            True,
        ),
        ({"/": File(page(f"<h1>Permission Denied</h1> {' '.join(NAMES * 2)} wiki {FORM}"))}, True),
        ({"/": File(page(FORM, "/a")), "/a": File(page("Tides turn twice a day"))}, False),
        ({"/": File(page(f"All about {' '.join(NAMES)} {FORM}", title="Club"))}, False),
    ],
)
def test_a_first_crawl_that_gets_only_a_login_form_fails(tmp_path, pages, fails):
    said = summed_up(Web(tmp_path, pages))
    assert ("only a login form" in said and "--login" in said) is fails
    assert (health_of(tmp_path).state, bool(depths(tmp_path))) == (
        ("failed", False) if fails else ("fresh", True)
    )
