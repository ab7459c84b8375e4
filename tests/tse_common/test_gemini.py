import asyncio
import random

import pytest

from tests.capsules import Capsule, Unclosed, gemtext, jetforce
from tse_common import gemini


def get(url, pin=""):
    async def exchange():
        async with asyncio.timeout(30), gemini.request(url, pin) as reply:
            return reply, b"".join([chunk async for chunk in reply.body])

    return asyncio.run(exchange())


def test_a_request_is_the_url_without_its_fragment_and_names_the_server():
    with Capsule({"/a": gemtext("x" * 200_000)}) as capsule:
        reply, body = get(f"{capsule.url}/a?q#part")
    assert (reply.status, reply.meta, body) == (20, "text/gemini", b"x" * 200_000 + b"\n")
    assert (capsule.requests, capsule.server_names) == ([f"{capsule.url}/a?q\r\n"], ["localhost"])


def test_jetforce_is_understood(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / "index.gmi").write_text("# Hello")
    with jetforce(tmp_path / "root") as url:
        assert get(f"{url}/")[1] == b"# Hello"
        assert get(f"{url}/absent")[0].status in gemini.GONE


def test_a_changed_certificate_is_refused_before_the_request():
    with Capsule({}) as capsule:
        pin = get(f"{capsule.url}/")[0].pin
        assert get(f"{capsule.url}/", pin)[0].pin == pin
        capsule.change_certificate()
        with pytest.raises(gemini.GeminiError, match=f"trust={capsule.host}"):
            get(f"{capsule.url}/private", pin)
    assert "/private" not in capsule.paths


def test_an_expired_certificate_may_be_replaced():
    with Capsule({}) as capsule:
        capsule.change_certificate(days_left=-1)
        pin = get(f"{capsule.url}/")[0].pin
        capsule.change_certificate()
        assert get(f"{capsule.url}/", pin)[0].pin != pin


def test_a_body_without_close_notify_is_not_taken_for_whole():
    with Capsule({"/": Unclosed(gemtext("half"))}) as capsule, pytest.raises(gemini.CutShortError):
        get(f"{capsule.url}/")


def test_a_header_without_end_is_refused():
    with Capsule({"/": lambda: iter(lambda: "20 ", None)}) as capsule, pytest.raises(gemini.GeminiError):
        get(f"{capsule.url}/")


def test_an_overlong_url_is_refused_unsent():
    with Capsule({}) as capsule, pytest.raises(gemini.GeminiError, match="1,024"):
        get(f"{capsule.url}/{'a' * 1024}")
    assert capsule.server_names == []


@pytest.mark.parametrize(
    ("line", "header"),
    [
        (b"60\r\n", (60, "")),
        (b"20 \r\n", (20, "")),
        (b"31\t../a\n", (31, "../a")),
        (b"27 a/b\r\n", (27, "a/b")),
    ],
)
def test_headers(line, header):
    assert gemini.parse_header(line) == header


@pytest.mark.parametrize(
    "line",
    [b"2 a\r\n", b"200 OK\r\n", b"70 a\r\n", b"20 a", b"HTTP/1.1 400\r\n", b"20 %b\r\n" % (b"a" * 1025)],
)
def test_broken_headers(line):
    with pytest.raises(gemini.GeminiError):
        gemini.parse_header(line)


@pytest.mark.slow
def test_random_replies_are_understood_or_refused():
    rng = random.Random(1965)
    pieces = [b"20 ", b"31", b"6", b"\r\n", b"\r\n", b"\n", b"\r", b" ", b"\0", b"\xff", b"a/b", b"x" * 600]
    replies = {f"/{n}": b"".join(rng.choices(pieces, k=rng.randrange(6))) for n in range(150)}
    replies |= {f"{path}/ok": b"20 " + reply for path, reply in list(replies.items())[:50]}
    refused = 0
    with Capsule(replies) as capsule:
        for path, sent in replies.items():
            try:
                reply, body = get(capsule.url + path)
            except gemini.GeminiError:
                refused += 1
            else:
                assert (reply.status, body) == (int(sent[:2]), sent.partition(b"\n")[2])
    assert 0 < refused < len(replies)
