import asyncio

import pytest
from starlette.responses import PlainTextResponse

from tse_common.web import serving

REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


def exchange(sent, seconds_to_answer=0):
    """Sends these bytes to a real server, and gives all that comes back until the server hangs up."""

    async def application(scope, receive, send):
        await asyncio.sleep(seconds_to_answer)
        await PlainTextResponse("answered")(scope, receive, send)

    async def run(listener):
        server = asyncio.create_task(serving.answer_requests(application, listener))
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(sent)
        received = await asyncio.wait_for(reader.read(), 60)
        writer.close()
        server.cancel()
        return received

    with serving.listen("127.0.0.1", 0) as listener:
        return asyncio.run(run(listener))


@pytest.fixture(autouse=True)
def short_patience(monkeypatch):
    monkeypatch.setattr(serving, "IDLE_SECONDS", 0.2)


@pytest.mark.parametrize("sent", [b"", REQUEST[:20]])
def test_a_connection_without_a_whole_request_is_closed(sent):
    assert exchange(sent) == b""


def test_a_head_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(serving, "MAX_REQUEST_HEAD_BYTES", 1000)
    assert exchange(REQUEST[:-2] + b"Padding: " + b"x" * 1000).startswith(b"HTTP/1.1 400")


def test_a_slow_answer_is_not_cut_off_and_half_a_request_after_it_is():
    assert exchange(REQUEST + REQUEST[:20], seconds_to_answer=0.7).endswith(b"answered")
