import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_common.urls import host_of, identity, resolve, resolve_all, section_url, split, without_tracking


@pytest.mark.parametrize(
    ("base", "reference", "url"),
    [
        ("http://a.test/d/e", " ../f g\n#top", "http://a.test/f%20g"),
        ("http://a.test/d/e", "?a&b=%2C,", "http://a.test/d/e?a&b=%2C,"),
        ("https://a.test/", "//B.test:443\\x", "https://b.test/x"),
        ("http://a.test/", "http://me:secret@b.test/@c", "http://b.test/@c"),
        ("http://a.test/", "mailto:me@a.test", "mailto:me@a.test"),
        ("http://a.test/", "http://[broken", None),
        ("gemini://a.test/d/e", "../f", "gemini://a.test/f"),
        ("gemini://a.test/", "gemini://Bücher.test:1965?q", "gemini://xn--bcher-kva.test/?q"),
        ("gemini://a.test/", "//me@[::1]:1966", "gemini://[::1]:1966/"),
        ("gemini://a.test/", "gemini:///no-host", None),
        ("gemini://a.test/", "gemini://a%2Fb/", None),
    ],
)
def test_resolve(base, reference, url):
    assert resolve(base, reference) == url


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/%7euser/%41", "/~user/A", True),
        ("/caf%c3%a9", "/caf%C3%A9", True),
        ("/a_(b)?c[]", "/a_%28b%29?c%5B%5D", True),
        ("/a?", "/a", True),
        ("/a%2Fb", "/a/b", False),
        ("/?a=b%26c", "/?a=b&c", False),
        ("/?a?", "/?a", False),
        ("/a/", "/a", False),
        ("/A", "/a", False),
        ("/a;jsessionid=1?b&PHPSESSID=2", "/a?b", True),
        ("/#/a", "/#/b", False),
    ],
)
def test_identity(one, other, same):
    assert (identity(f"http://[::1]{one}") == identity(f"http://[::1]{other}")) is same


TOKEN = "0123456789abcdef" * 2


@pytest.mark.parametrize(
    ("path", "clean"),
    [
        ("/a?PHPSESSID=x", "/a"),
        ("/a?utm_source=x&id=1&UTM_medium=y&b=%2C&fbclid", "/a?id=1&b=%2C"),
        ("/index.php?PHPSESSID=x;topic=5.0;all", "/index.php?topic=5.0;all"),
        (f"/viewtopic.php?t=7&sid={TOKEN}", "/viewtopic.php?t=7"),
        ("/a.cfm?CFID=12&CFTOKEN=34&page=2", "/a.cfm?page=2"),
        ("/shop;jsessionid=A1.node2/item;color=red?id=1", "/shop/item;color=red?id=1"),
        ("/app/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/app/a.aspx"),
        ("/?gclid=1#/route?utm_x=1", "/#/route?utm_x=1"),
    ],
)
def test_session_ids_and_tracking_parameters_are_dropped(path, clean):
    assert without_tracking(f"http://a.test{path}") == f"http://a.test{clean}"


@pytest.mark.parametrize(
    "query",
    [
        "sid=12",
        "session=3",
        "session_id=keynote",
        f"id={TOKEN}",
        "cfid=3",
        "q=utm_source",
        "_gallery=2",
        "&a&",
    ],
)
def test_a_parameter_that_may_choose_the_page_stays(query):
    assert without_tracking(f"http://a.test/?{query}") == f"http://a.test/?{query}"


def test_a_gemini_query_has_no_parameters():
    assert without_tracking("gemini://a.test/search?utm_source") == "gemini://a.test/search?utm_source"


def test_a_route_is_kept_on_request_and_is_no_part_of_the_path():
    url = resolve("http://a.test/d/", "app?q#/user guide#part", routes=True)
    assert url == "http://a.test/d/app?q#/user%20guide"
    assert split(url) == ("http", "a.test", 80, "/d/app?q")


@pytest.mark.parametrize(
    ("path", "section"), [("/a", "/a#part"), ("/#/a", "/#/a?id=part"), ("/#/a?id=3", "/#/a?id=3")]
)
def test_the_url_of_a_section(path, section):
    assert section_url(f"http://a.test{path}", "part") == f"http://a.test{section}"


def test_a_host_is_a_name_and_a_port():
    urls = ["https://a.test/:1", "http://[::1]:81/", "gemini://a.test/"]
    assert [host_of(url) for url in urls] == ["a.test:443", "[::1]:81", "a.test:1965"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["http://", "gemini://", "gemini:", ""]), st.text("aB1.:/@%[]?#\\ é\n0aF", max_size=12)
)
def test_a_resolved_url_is_one_line_that_resolves_to_itself(start, rest):
    if url := resolve("gemini://a.test/b", start + rest):
        assert url.isascii() and url.isprintable()
        assert resolve(url, url) == url


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["https://a.test/d/e?q", "gemini://a.test", "file://drive/a%20b/", "mailto:me@a.test"]),
    st.lists(st.text("ab./-_ ?", max_size=8)),
)
def test_a_pages_links_lead_where_each_does_alone(base, references):
    assert resolve_all(base, references) == {each: resolve(base, each) for each in references}
