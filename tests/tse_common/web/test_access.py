"""The guards that both servers share, seen through the search server."""

import pytest

from tests.querier.web.serving import OWNER, served
from tests.servers import page
from tests.web import index_pages
from tse_common.errors import TseError
from tse_common.web.address import PublicAddress
from tse_common.web.credentials import TOKEN_SUFFIX, owner_token

OWNERS_PATHS = ["/stats", "/metrics"]
PAGE = {"Accept": "text/html"}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_pages(tmp_path_factory.mktemp("access"), {"http://sea.test/": page("tide")})


@pytest.fixture(scope="module")
def private(index):
    with served(index) as server:
        yield server


@pytest.fixture(scope="module")
def public(index):
    with served(index, public_names=["Search.example.org"]) as server:
        yield server


@pytest.mark.parametrize("path", ["/", "/api/search", "/static/base.css", "/absent"])
def test_every_reply_carries_a_strict_policy(private, path):
    policy = private.get(path).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("evil.test", 403), ("localhost.evil.test", 403), ("[", 403)],
)
def test_a_private_server_refuses_a_foreign_host(private, host, status):
    assert private.get("/", {"Host": host}).status == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://evil.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_cannot_post(private, headers):
    assert private.post("/searched", headers, q="tide").status == 403
    assert private.post("/searched", {"Origin": private.url}, q="tide").status == 204


@pytest.mark.parametrize("path", OWNERS_PATHS)
def test_the_owner_needs_the_token_on_loopback_too(private, public, path):
    for server in (private, public):
        assert server.get(path).status == server.get(path, token="wröng").status == 401
        assert server.get(path, OWNER).status == 200
        assert server.get(path, OWNER | {"Host": "evil.test"}).status == 403
        cookie = server.get(path, token="owner").headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie
        assert server.get(path, {"Cookie": cookie.partition(";")[0]}).status == 200
    assert public.get(path, OWNER | {"Host": "search.example.org"}).status == 200


def test_the_printed_link_signs_in_and_leaves_the_token_out_of_the_address(private):
    reply = private.get("/", PAGE, token="owner", q="a b")
    assert (reply.status, reply.headers["Location"]) == (307, "./?q=a+b")
    assert reply.headers["Set-Cookie"].startswith(f"tse_token_{private.port}=owner")
    assert private.get("/stats", PAGE, token="owner").headers["Location"] == "./stats"


def test_the_token_outlives_the_server_in_a_file_that_others_cannot_read(index):
    with served(index, token="") as first, served(index, token="") as second:
        token = first.greeting.partition("token=")[2]
        assert len(token) == 32
        assert second.get("/stats", token=token).status == 200
    assert index.with_name(index.name + TOKEN_SUFFIX).stat().st_mode & 0o077 == 0


def test_a_token_file_may_be_edited_but_not_emptied(tmp_path, monkeypatch):
    monkeypatch.delenv("TSE_TOKEN", raising=False)
    (tmp_path / f"index{TOKEN_SUFFIX}").write_bytes(b"\xef\xbb\xbfmine\r\n")
    assert owner_token(tmp_path / "index") == "mine"
    (tmp_path / f"index{TOKEN_SUFFIX}").write_text("\n")
    with pytest.raises(TseError, match="holds no token"):
        owner_token(tmp_path / "index")


def test_where_no_token_can_be_kept_the_owner_is_told(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("TSE_TOKEN", raising=False)
    assert len(owner_token(tmp_path / "absent" / "index")) == 32
    assert "Set TSE_TOKEN" in capsys.readouterr().err


def test_a_slash_at_the_end_is_dropped_by_a_redirect_that_holds_behind_a_proxy(private):
    assert private.get("/api/search/", q="a").headers["Location"] == "../../api/search?q=a"


def test_anyone_may_search_a_public_server_and_is_not_shown_the_statistics(public):
    reply = public.get("/", {"Host": "any.example.org"}, q="tide")
    assert reply.status == 200
    assert "Statistics" not in reply.text and "Set-Cookie" not in reply.headers


def test_a_browser_is_refused_with_a_page(private):
    reply = private.get("/open", {"Accept": "text/html"})
    assert reply.status == 400
    assert "<p>url: " in reply.text


@pytest.mark.parametrize("scheme", ["Bearer", "bearer", "BEARER"])
def test_bearer_has_no_letter_case(public, scheme):
    assert public.get("/stats", {"Authorization": f"{scheme} owner"}).status == 200
    assert public.get("/stats", {"Authorization": "Basic owner"}).status == 403


@pytest.mark.parametrize(
    ("headers", "base"),
    [
        ({}, "http://search.example.org/"),
        ({"X-Forwarded-Proto": "https"}, "https://search.example.org/"),
        ({"Host": "search.example.org:8080"}, "http://search.example.org:8080/"),
    ],
)
def test_a_public_name_takes_its_scheme_and_port_from_the_request(public, headers, base):
    assert f'"{base}?q=' in public.get("/opensearch.xml", headers).text
    assert "http://search.example.org/?token=" in public.greeting


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://search.example.org", 204),
        ("https://search.example.org:8443", 204),
        ("http://example.org", 403),
    ],
)
def test_a_page_under_the_public_name_may_post_through_a_proxy(public, origin, status):
    assert public.post("/searched", {"Origin": origin}, q="tide").status == status


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("HTTPS://Example.org:443/search", "https://example.org/search/"),
        ("example.org:8080", "http://example.org:8080/"),
        ("bücher.example/a b/", "http://xn--bcher-kva.example/a%20b/"),
    ],
)
def test_a_public_address_is_spelled_as_a_browser_would(text, url):
    assert PublicAddress.parse(text).url() == url


@pytest.mark.parametrize(
    "text", ["", "ftp://example.org", "https://example.org/?q=a", "a b", "me@example.org"]
)
def test_what_is_no_address_is_refused(text):
    with pytest.raises(ValueError):
        PublicAddress.parse(text)
