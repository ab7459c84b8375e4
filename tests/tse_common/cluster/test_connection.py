"""Reaching OpenSearch: its URL, the login, and what is said when it cannot be reached."""

import base64
import json
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.servers import Answer, Website, in_turn
from tse_common.cluster import connection
from tse_common.cluster.address import ClusterIndex, locate_index
from tse_common.cluster.schema import read_feeds
from tse_common.errors import TseError

pytest.importorskip("opensearchpy")

PATH = "/docs/_search?allow_partial_search_results=false"


def reply(body, status=200):
    return Answer(json.dumps(body), status=status, type="application/json")


def feeds(**feed):
    hits = [{"_source": {"name": "pages"} | feed}]
    return reply({"timed_out": False, "_shards": {"total": 1, "successful": 1}, "hits": {"hits": hits}})


OURS = feeds()


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_WAITS", (0,))


def check(url, timeout=60):
    read_feeds(connection.Connection(locate_index(f"{url}/docs"), timeout))


def test_a_url_names_an_index_and_anything_else_a_folder():
    assert locate_index("HTTPS://a:9200,b/docs/") == ClusterIndex("https", ("a:9200", "b"), "docs")
    assert locate_index("data/http.index") == Path("data/http.index")


@pytest.mark.parametrize(
    "url", ["http://host:9200", "http://host/Docs", "http://host/a/b", "http://host/*", "http://,/a"]
)
def test_a_url_without_one_plain_name_is_refused(url):
    with pytest.raises(TseError, match="http://host:9200/name"):
        locate_index(url)


def test_a_password_in_the_url_is_refused_and_not_shown():
    with pytest.raises(TseError, match="TSE_OPENSEARCH_PASSWORD") as refusal:
        locate_index("http://admin:hunter2@host/docs")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("variable", "header"),
    [("PASSWORD", "Basic " + base64.b64encode(b"admin:secret").decode()), ("KEY", "ApiKey secret")],
)
def test_the_login_comes_from_the_environment(monkeypatch, variable, header):
    with Website(
        {PATH: lambda asked: OURS if asked.headers["Authorization"] == header else Answer(status=401)}
    ) as site:
        with pytest.raises(TseError, match="refuses the login"):
            check(site.url)
        monkeypatch.setenv(f"TSE_OPENSEARCH_{variable}", "secret")
        check(site.url)


def test_the_key_wins_over_a_password_and_empty_variables_are_unset(monkeypatch):
    for name, value in {"PASSWORD": "old", "KEY": "secret", "CA": "", "USER": ""}.items():
        monkeypatch.setenv(f"TSE_OPENSEARCH_{name}", value)
    sent = []
    with Website({PATH: lambda asked: sent.extend(asked.headers.get_all("Authorization")) or OURS}) as site:
        check(site.url)
    assert sent == ["ApiKey secret"]


def test_a_login_that_lacks_a_right_is_told_the_servers_reason(monkeypatch):
    monkeypatch.setenv("TSE_OPENSEARCH_PASSWORD", "secret")
    cause = {"type": "security_exception", "reason": "no permissions for [indices:data/read/search]"}
    with (
        Website({PATH: reply({"error": {"root_cause": [cause]}}, 403)}) as site,
        pytest.raises(TseError) as refusal,
    ):
        check(site.url)
    assert cause["reason"] in str(refusal.value) and "TSE_OPENSEARCH" not in str(refusal.value)


def test_a_node_without_a_port_has_its_schemes():
    assert locate_index("https://a,b:9200,[::1]/docs").node_urls == [
        "https://a:443",
        "https://b:9200",
        "https://[::1]:443",
    ]
    assert locate_index("http://a/docs").node_urls == ["http://a:80"]


def test_a_passing_failure_is_tried_again():
    with Website({PATH: in_turn(Answer(status=429), OURS)}) as site:
        check(site.url)
    assert site.paths == [PATH, PATH]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=503), "is down"),
        (Answer("<p>Welcome"), "not a TSE index|not answer as OpenSearch"),
        (feeds(format=99, more=1), "newer TSE"),
        (feeds(price=3), "not a TSE index"),
        (Answer("Token expired", status=401, type="text/plain"), r"refuses the login \(Token expired\)"),
    ],
)
def test_a_lasting_failure_is_named(answer, cause):
    with Website({PATH: answer}) as site, pytest.raises(TseError, match=cause):
        check(site.url)


def test_a_cluster_that_is_slow_or_away_is_named():
    with Website({PATH: Answer(pause=30)}) as site, pytest.raises(TseError, match="took too long"):
        check(site.url, timeout=0.1)
    with pytest.raises(TseError, match="Cannot reach"):
        check(site.url)


def test_a_certificate_is_checked_against_the_named_authority(tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -keyout key -out ca"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca", tmp_path / "key")
    with Website({PATH: OURS}, tls) as site:
        with pytest.raises(TseError, match="TSE_OPENSEARCH_CA"):
            check(site.url)
        for name, cause in (("", "No TLS connection"), (str(tmp_path / "absent"), "not a file")):
            monkeypatch.setenv("TSE_OPENSEARCH_CA", name)
            with pytest.raises(TseError, match=cause):
                check(site.url)
        monkeypatch.setenv("TSE_OPENSEARCH_CA", str(tmp_path / "ca"))
        check(site.url)
