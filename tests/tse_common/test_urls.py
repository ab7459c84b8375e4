import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_common.urls import host_of, identity, resolve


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
    ],
)
def test_identity(one, other, same):
    assert (identity(f"http://[::1]{one}") == identity(f"http://[::1]{other}")) is same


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
