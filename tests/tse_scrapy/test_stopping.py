"""A crawl that is killed, interrupted, steered or out of room."""

import json
import random
import resource
import signal
import subprocess
import time
from collections import Counter

import pytest
from click.testing import CliRunner

from tests.servers import Answer, Website, eventually, linking, page
from tests.tse_scrapy.crawling import PROJECT, command, crawl, depths, figures, refusal, running, stored
from tests.tse_scrapy.simulation import Web, random_pages
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.report import cli


def endless(request):
    """Every page links to two more."""
    number = int(request.path[1:] or 1)
    return Answer(linking(f"/{2 * number}", f"/{2 * number + 1}"), pause=0.05)


def tse_queue(folder, *words, **options):
    result = CliRunner().invoke(cli.queue, [str(folder), *words], **options)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.slow
def test_a_crawl_killed_at_many_random_moments_ends_with_the_same_pages(tmp_path):
    chance = random.Random(1)
    graph = {path: links for path, links in random_pages(3, size=1200).items() if isinstance(links, list)}
    graph["/"] = list(graph)[:8]
    bodies = {path: page("x" * chance.randrange(50_000), *links).encode() for path, links in graph.items()}
    routes = {path: Answer(body, pause=chance.random() / 50) for path, body in bodies.items()}
    numbers, kills = {}, 12
    with Website(routes) as site:
        for _ in range(kills):
            enough = len(site.requests) + chance.randrange(1, 30)
            with running(seed=site.url, depth=7, concurrency=4, out=tmp_path):
                eventually(lambda enough=enough: len(site.requests) >= enough)
                time.sleep(chance.random() / 100)
            for path, saved in stored(tmp_path).items():
                assert (saved.body, saved.number) == (bodies[path], numbers.setdefault(path, saved.number))
        crawl(out=tmp_path)
    assert depths(tmp_path) == Web(tmp_path, graph).true_depths(7)
    assert all(saved.body == bodies[path] for path, saved in stored(tmp_path).items())
    assert len(site.paths) - len(set(site.paths)) <= 4 * kills


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_silent_server(tmp_path):
    with Website({"/": linking("/silent"), "/silent": Answer(pause=600)}) as site:
        with running("-sDOWNLOAD_TIMEOUT=600", seed=site.url, out=tmp_path) as crawler:
            eventually(lambda: "/silent" in site.paths)
            (download,) = eventually(
                lambda: [d for d in figures(tmp_path)["downloads"] if "silent" in d["url"]]
            )
            assert download["age"] >= 0
            assert "already running" in refusal(out=tmp_path)
            crawler.send_signal(signal.SIGINT)
            assert (
                crawler.communicate(timeout=60)[1] == "Stopped with 1 page saved. The same command resumes.\n"
            )
            assert crawler.returncode == 130
        site.routes["/silent"] = page()
        crawl(out=tmp_path)
    assert Counter(site.paths) == {"/": 1, "/silent": 2}


@pytest.mark.slow
def test_a_disk_without_room_stops_the_crawl_and_loses_nothing(tmp_path):
    routes = {"/": linking(*(f"/{n}" for n in range(200))), "/5": page("x" * 3_000_000), "*": page()}
    with Website(routes) as site:
        # The first limit is too small for the queue's log, and the second for one page.
        for limit in (300_000, 2_000_000):
            done = subprocess.run(
                command(seed=site.url, out=tmp_path),
                cwd=PROJECT,
                preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
                capture_output=True,
                text=True,
            )
            assert done.returncode == 1 and done.stderr.startswith("Error: Cannot write"), done.stderr
            assert all(saved.body.endswith(b"</html>") for saved in stored(tmp_path).values())
        crawl(out=tmp_path)
    assert len(depths(tmp_path)) == 201


@pytest.mark.slow
def test_a_running_crawl_is_paused_slowed_and_cleared(tmp_path):
    with Website({"*": endless}) as site, running(seed=site.url, depth=99, out=tmp_path) as crawler:
        eventually(lambda: len(site.paths) > 20)
        tse_queue(tmp_path, "pause")
        with CrawlQueue.open(tmp_path) as queue:
            queue.steer(delay=0.2)
        eventually(lambda: (now := figures(tmp_path))["delay"] == 0.2 and not now["downloads"])
        asked = len(site.paths)
        time.sleep(0.5)
        assert len(site.paths) == asked and "Running, paused" in tse_queue(tmp_path, "status")
        resumed_at = time.monotonic()
        tse_queue(tmp_path, "resume")
        eventually(lambda: len(site.paths) >= asked + 4)
        assert time.monotonic() - resumed_at >= 3 * 0.2
        tse_queue(tmp_path, "priority", "127.0.0.1", "-3")
        tse_queue(tmp_path, "clear")
        assert crawler.wait(60) == 0
    report = json.loads(tse_queue(tmp_path, "status", "--json"))
    assert (report["to_crawl"], report["crawled"], report["hosts"][0]["priority"]) == (0, len(site.paths), -3)


def test_why_and_failed_keep_crawled_text_harmless_and_ask_about_the_index(tmp_path):
    routes = {"/": linking("/odd", "/missing"), "/odd": Answer("x", type="image/\x1b]0;title\x07")}
    with Website(routes) as site:
        crawl(seed=site.url, out=tmp_path)
    assert "image/ ]0;title" in tse_queue(tmp_path, "why", f"{site.url}/odd")
    assert (
        tse_queue(tmp_path, "failed") == f"{site.url}/missing  HTTP 404 Not Found (linked from {site.url}/)\n"
    )
    hooks = {"not_indexed": lambda pages, number: f"Page {number} says noindex."}
    assert "Page 1 says noindex." in tse_queue(tmp_path, "why", site.url, obj=hooks)
