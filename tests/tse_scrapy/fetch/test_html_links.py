import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_common.kinds import kind_of
from tse_common.pages import Facts, Page
from tse_common.urls import resolve
from tse_scrapy.fetch import links

URL = "http://a.test/d/page?q"


def outlinks(page, **options):
    return links.outlinks(page, kind_of(URL, "text/html"), **options)


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ("<A HREF=a#x>a</A><map><area href=/b></map><iframe src=c></iframe>", ["/d/a", "/b", "/d/c"]),
        ("<frameset><frame src=menu><frame src=main></frameset>", ["/d/menu", "/d/main"]),
        ("<a href=a></a><base href=/e/><base href=/f/>", ["/e/a"]),
        ("<a href='?a=1&amp;b'></a><a href='#x'></a><a href></a><a>", ["/d/page?a=1&b", *["/d/page?q"] * 2]),
        ("<meta http-equiv=Refresh content='0; URL=next'>", ["/d/next"]),
        ("""<noscript><meta http-equiv=refresh content="5,url = 'a b'x"></noscript>""", ["/d/a%20b"]),
        ("<meta http-equiv=refresh content=30><meta http-equiv=refresh content>", []),
        ("<!-- <a href=a> --><script>'<a href=b>'</script><link href=c><img src=d>", []),
        ("<svg><a href=a></a></svg><a rel=nofollow href=b>", ["/d/a", "/d/b"]),
        ("<meta name=robots content=NONE><a href=a>", []),
        ("<link rel=alternate hreflang=de href=de><link rel=alternate href=print>", ["/d/de"]),
        ("<base href='file:///C:/site/'><a href=a>", ["/d/a"]),
        ("<base href='javascript:void(0)'><a href=a>", ["/d/a"]),
        ("<base href='data:/,x'><a href=a>", ["/d/a"]),
        ("<a href='a;jsessionid=1F?utm_source=x&id=3'>", ["/d/a?id=3"]),
        ("<TEMPLATE><base href=/t/><meta name=robots content=nofollow></TEMPLATE><a href=a>", ["/d/a"]),
        ("<template><meta http-equiv=refresh content='0;url=b'></template>", []),
        ("<template><template></template><a href=b></div></template><a href=a>", ["/d/a"]),
        ("<template><script>'</template>'</script><a href=b></template><a href=a>", ["/d/a"]),
        ("<a href=a></a><template><a href=b>", ["/d/a"]),
        ("<p title='a > <template>'><!-- <template> --><script><template></script><a href=a>", ["/d/a"]),
        ("<template-list><a href=a></a></template-list></template>", ["/d/a"]),
        ("<template shadowrootmode=open><a href=a></a><template><a href=b></template></template>", ["/d/a"]),
        ("<meta name=otherbot content=nofollow><a href=a>", ["/d/a"]),
    ],
)
def test_links_are_those_a_browser_would_follow(html, paths):
    assert outlinks(Page(URL, html.encode())) == [f"http://a.test{path}" for path in paths]


@pytest.mark.parametrize(
    ("charset", "href", "path"),
    [
        ("windows-1251", "мир?t=мир#мир", "/d/%D0%BC%D0%B8%D1%80?t=%EC%E8%F0"),
        ("windows-1251", "?t=&#20013;", "/d/page?t=%26%2320013%3B"),
        ("shift_jis", "?t=日本", "/d/page?t=%93%FA%96%7B"),
        ("iso-2022-jp", "?t=日本", "/d/page?t=%1B%24BF%7CK%5C%1B%28B"),
        ("utf-16", "?t=é", "/d/page?t=%C3%A9"),
    ],
)
def test_a_query_takes_the_charset_of_its_page(charset, href, path):
    page = Page(URL, f'<a href="{href}">'.encode(charset), Facts(f"text/html; charset={charset}"))
    assert outlinks(page) == [f"http://a.test{path}"]


def test_xhtml_may_close_any_element_in_its_start_tag():
    body = b'<script src="a/b.js"/><title /><![CDATA[ > <a href="no"/> ]]><textarea/><a href="a"/>'
    assert outlinks(Page(URL, body, Facts("application/xhtml+xml"))) == ["http://a.test/d/a"]


@pytest.mark.parametrize(
    ("body", "robots"), [("<meta name=tse content=nofollow><a href=a>", ""), ("<a href=a>", "a\nnofollow")]
)
def test_nofollow_holds_unless_the_owner_turned_it_off(body, robots):
    obeyed = Page(URL, body.encode(), Facts(robots=robots))
    ignored = Page(URL, body.encode(), Facts(robots=robots, ignore_robots=True))
    assert (outlinks(obeyed), outlinks(ignored)) == ([], ["http://a.test/d/a"])
    assert links.has_directive(obeyed, "nofollow") and not links.has_directive(obeyed, "noindex")


def test_a_refresh_header_is_a_link_that_no_base_changes():
    page = Page(URL, b"<base href=/e/>", Facts(refresh="0; url=next?PHPSESSID=1"))
    assert outlinks(page) == ["http://a.test/d/next"]


def test_routes_are_links_only_on_request():
    body = b"<a href='#/a'><a href='#!/b#part'><a href='#!'><a href='/app#/c?id=1'><a href=#top>"
    assert set(outlinks(Page(URL, body))) == {URL, "http://a.test/app"}
    routes = [f"{URL}#/a", f"{URL}#!/b", URL, "http://a.test/app#/c?id=1", URL]
    assert outlinks(Page(URL, body), routes=True) == routes
    assert outlinks(Page(f"{URL}#/a", b"<a href=#top><a href=#/b>")) == [f"{URL}#/a", f"{URL}#/b"]


@pytest.mark.slow
def test_links_are_found_behind_any_nesting():
    for soup in (
        "<div>" * 400_000 + "</x></script><</x>/x>" * 400_000,
        "<br>" * 400_000 + "<title><a href=b></TITLE ><script>'</p><a href=c>'</script>",
        "<br>" * 400_000 + "<!-- <script></script><a href=b> --><script><!-- never closed </script>",
        "<template>" * 100_000 + "</template>" * 100_000,
        "<p>" + "".join(f"<b id={n}>" for n in range(9000)) + "<p>x" * 9000,
    ):
        page = Page(URL, f"{soup}<a href=a>".encode())
        assert outlinks(page) == outlinks(page, with_media=True) == ["http://a.test/d/a"]


def test_players_and_feeds_are_followed_only_for_audio():
    feed = b"<link rel=alternate type=application/rss+xml href=feed><link rel=alternate href=french>"
    page = Page(URL, feed + b"<audio src=one></audio><audio><source src=two><source src=same></audio>")
    assert outlinks(page) == []
    assert outlinks(page, with_media=True) == [f"http://a.test/d/{name}" for name in ("feed", "one", "two")]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["a", ".", "/", "?", "#", " ", "\n", "\\", "http:", "//"]), max_size=5))
def test_remembering_links_by_folder_changes_nothing(parts):
    reference = "".join(parts)
    for url in (URL, "http://a.test/d/other"):
        expected = resolve(url, reference.partition("#")[0])
        assert outlinks(Page(url, f'<a href="{reference}">'.encode())) == ([expected] if expected else [])
