"""One crawl shared through a real redis-server."""

from collections import Counter
from contextlib import ExitStack
from functools import partial

import pytest
from redis import Redis as Client

from tests.servers import Answer, Redis, Website, eventually, linking, moved, page, unused_port
from tests.tse_scrapy.crawling import crawl, depths, figures, refusal, running
from tse_common.errors import TseError
from tse_common.pages import Facts
from tse_scrapy.distributed.connection import RedisServer
from tse_scrapy.distributed.messages import Announcement, UnreadableError, decode, encode
from tse_scrapy.items import Content, Job, JobResult, NoPage, NotModified, Redirect, Sitemap
from tse_scrapy.states import State

DEPTHS = {f"/{n}": n.bit_length() - 1 for n in range(1, 2**7)}


def tree(request, pause):
    number = int(request.path[1:])
    return Answer(linking(f"/{2 * number}", f"/{2 * number + 1}", f"/{number // 2 or 1}"), pause=pause)


def agents(site):
    return Counter(asked.headers["User-Agent"] for asked in site.requests)


@pytest.fixture
def start():
    """Starts a crawler under a name, which it sends as its User-Agent."""
    with ExitStack() as stack:
        yield lambda name, **arguments: stack.enter_context(running(f"-sUSER_AGENT={name}", **arguments))


@pytest.mark.slow
def test_workers_join_and_die_and_redis_forgets_all_and_the_owner_is_killed(tmp_path, start):
    with (
        Redis() as redis,
        Website({"*": partial(tree, pause=1.5)}) as site,
    ):  # Slow, to outlast all the mishaps.
        arguments = {
            "seed": f"{site.url}/1",
            "depth": 6,
            "concurrency": 3,
            "out": tmp_path,
            "redis": redis.url,
        }
        doomed, owner = start("early", redis=redis.url), start("owner", **arguments)
        eventually(lambda: agents(site)["early"] >= 5)
        late = start("late", redis=redis.url)
        eventually(lambda: sum(worker["rate"] > 0 for worker in figures(tmp_path)["workers"]) == 2)
        doomed.kill()
        for mishap in (redis.restart, owner.kill):
            enough = agents(site)["late"] + 5
            eventually(lambda enough=enough: agents(site)["late"] >= enough)
            mishap()
        owner.wait()
        site.routes["*"] = partial(tree, pause=0)
        assert start("owner", **arguments).wait(90) == late.wait(30) == 0
        assert "Traceback" not in late.stderr.read()
    assert depths(tmp_path) == DEPTHS
    assert len(site.paths) < len(DEPTHS) + 20


@pytest.mark.slow
def test_a_delay_and_a_cookie_gate_hold_across_workers(tmp_path, start):
    def gate(request):
        return page() if request.headers["Cookie"] else moved("/gate", **{"Set-Cookie": "in=1"})

    routes = {"/": linking("/gate", *(f"/{n}" for n in range(8))), "/gate": gate, "*": page()}
    with Redis() as redis, Website(routes) as site:
        workers = [start(name, redis=redis.url) for name in "ab"]
        assert all("waits for a crawl" in worker.stderr.readline() for worker in workers)
        crawl(seed=site.url, delay=0.2, out=tmp_path, redis=redis.url)
        assert [worker.wait(30) for worker in workers] == [0, 0]
    assert len(depths(tmp_path)) == 10 and agents(site).keys() >= {"a", "b"}
    assert site.requests[-1].at - site.requests[0].at >= 0.2 * (len(site.requests) - 1)


@pytest.mark.slow
def test_secrets_stay_where_they_are_and_an_owner_alone_finishes(tmp_path, start):
    with Redis(password="r3dis") as redis, Website({"/": page()}) as site:
        client = Client.from_url(redis.url)
        worker = start("no-login", redis=redis.url)
        worker.stderr.readline()
        with client.monitor() as monitor:
            login = {"TSE_LOGIN": f"{site.url} cookie id=s3cret"}
            done = crawl("-LDEBUG", seed=site.url, out=tmp_path, redis=redis.url, env=login)
            client.echo("done")
            commands = "".join(iter(lambda: monitor.next_command()["command"], "ECHO done"))
        assert worker.wait(30) == 1 and "needs a login" in worker.stderr.read()
    assert depths(tmp_path) == {"/": 0}
    assert "XADD" in commands and "s3cret" not in commands
    assert "NOMKSTREAM" not in commands  # Redis before 6.2 lacks it.
    assert not any(
        "r3dis" in text for text in (done.stderr, *(f.read_text("latin-1") for f in tmp_path.iterdir()))
    )


@pytest.mark.slow
def test_a_redis_that_cannot_be_used_gets_a_sentence(tmp_path):
    nowhere = f"127.0.0.1:{unused_port()}"
    message = refusal(redis=f"redis://:r3dis@{nowhere}")
    assert f"Cannot reach Redis at redis://{nowhere}" in message and "r3dis" not in message
    with Redis(password="r3dis") as redis:
        assert "password" in refusal(seed=nowhere, out=tmp_path / "p", redis=f"127.0.0.1:{redis.port}")
    assert not (tmp_path / "p").exists()


def test_a_redis_without_streams_is_refused_with_the_version_that_is_needed():
    with (
        Redis("", "--rename-command", "XLEN", "") as redis,
        pytest.raises(TseError, match=r"Redis 5\.0 or later"),
    ):
        RedisServer(redis.url)


@pytest.mark.slow
def test_a_second_crawl_on_the_same_redis_is_refused(tmp_path, start):
    with Redis() as redis, Website({"/": Answer(pause=600)}) as site:
        start("owner", seed=site.url, out=tmp_path / "a", redis=redis.url)
        eventually(Client.from_url(redis.url).dbsize)
        assert "Another crawl" in refusal(seed=site.url, out=tmp_path / "b", redis=redis.url)


@pytest.mark.parametrize("version", [2, 99])
@pytest.mark.slow
def test_a_worker_of_another_version_is_refused(version):
    with Redis() as redis:
        announcement = encode(Announcement("owner", False, {})) | {"version": version}
        Client.from_url(redis.url).hset("tse:crawl", mapping=announcement)
        assert "another version of TSE" in refusal(redis=redis.url)


def as_redis_gives(entry):
    return {
        name.encode(): value if isinstance(value, bytes) else str(value).encode()
        for name, value in entry.items()
    }


OUTCOMES = [
    Content(
        b"\x00\xff", Facts("text/html", "noindex", modified="then"), '"1"', ["http://a.test/é"], "A remark."
    ),
    NotModified(),
    Redirect("http://a.test/b"),
    Sitemap(["http://a.test/b"]),
    Sitemap(["http://a.test/b.xml"], is_index=True),
    NoPage(State.FAILED, "HTTP 429", slow_down=True, retry_after=2),
]


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_result_reads_back(outcome):
    result = JobResult("t", "http://a.test/", outcome, "pin", private_address=True)
    assert decode(as_redis_gives(encode(result, "me"))) == (result, "me")


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"json": '{"class": "Popen"}'}, {"json": "[]"}, {"json": "{"}]
)
def test_a_message_that_is_not_ours_is_refused(change):
    entry = encode(Job("http://a.test/", also=["pdf"]))
    assert decode(as_redis_gives(entry))[0].also == ["pdf"]
    with pytest.raises(UnreadableError):
        decode(as_redis_gives(entry | change))
