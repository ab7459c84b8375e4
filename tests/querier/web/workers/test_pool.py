"""The workers: in a pool of the test's own, and behind a real server."""

import asyncio
import os
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from querier.web.workers import pool
from querier.web.workers.process import Job
from tests.querier.web.serving import metric
from tests.servers import eventually, page
from tests.web import index_pages, serving
from tse_common.errors import TseError


def site(word, size):
    return {f"http://sea.test/{n}": page(f"{word} season " + f"filler{n} " * 50) for n in range(size)}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_pages(tmp_path_factory.mktemp("pool"), site("winter", 3))


@pytest.fixture(scope="module")
def server(index):
    with serving("serve", index, "--workers", 2, TSE_TOKEN="owner") as server:
        yield server


def workers_of(server):
    pid = server.process.pid
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def cpu_seconds_of(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def send_search(server, query):
    client = socket.create_connection(("127.0.0.1", server.port))
    client.sendall(f"GET /api/search?q={query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return client


def test_statistics_and_metrics_cover_all_the_workers(server):
    before = metric(server, "tse_search_seconds_count")
    with ThreadPoolExecutor(8) as clients:
        totals = list(clients.map(lambda _: server.get("/api/search", q="season").json()["total"], range(40)))
    assert totals == [3] * 40
    assert server.counts("Top queries")["season"] == 40
    assert metric(server, "tse_search_seconds_count") - before == 40
    assert metric(server, "tse_search_workers") == len(workers_of(server)) == 2


def test_health_is_answered_and_abandoned_requests_are_dropped_while_every_worker_is_held(server):
    before = metric(server, "tse_search_seconds_count")
    for pid in workers_of(server):
        os.kill(pid, signal.SIGSTOP)
    try:
        clients = [send_search(server, "winter") for _ in range(7)]
        eventually(lambda: metric(server, "tse_waiting_requests") == 5)
        for client in clients:
            client.close()
        assert server.get("/health").json()["status"] == "ok"
    finally:
        for pid in workers_of(server):
            os.kill(pid, signal.SIGCONT)
    eventually(lambda: metric(server, "tse_abandoned_requests_total") == 5)
    assert metric(server, "tse_search_seconds_count") - before <= 2


def test_a_request_and_the_count_of_processor_time_outlive_the_crash_of_a_worker(server):
    doomed = workers_of(server)
    cpu_seconds = metric(server, "process_cpu_seconds_total")
    for pid in doomed:
        os.kill(pid, signal.SIGSTOP)
    clients = [send_search(server, "winter") for _ in range(3)]
    eventually(lambda: metric(server, "tse_waiting_requests") == 1)
    for pid in doomed:
        os.kill(pid, signal.SIGKILL)
    for client in clients:
        with client:
            assert client.recv(100).startswith(b"HTTP/1.1 200")
    assert metric(server, "tse_search_worker_restarts_total") == 2
    started_again = sum(map(cpu_seconds_of, workers_of(server)))
    assert metric(server, "process_cpu_seconds_total") >= cpu_seconds + started_again - 0.05


def test_files_may_be_copied_over_a_served_index(tmp_path):
    (tmp_path / "new").mkdir()
    index = index_pages(tmp_path, site("winter", 60))
    newer = index_pages(tmp_path / "new", site("summer", 2))
    with serving("serve", index) as server, ThreadPoolExecutor() as clients:
        assert server.get("/api/search", q="winter").json()["total"] == 60
        for file in index.iterdir():
            if file.is_file():
                file.write_bytes(b"")  # As cp starts.
        assert server.get("/health").status == 503
        waiting = clients.submit(server.get, "/api/search", q="summer")
        shutil.copytree(newer, index, dirs_exist_ok=True)
        assert waiting.result().status in (200, 503)
        assert server.get("/api/search", q="summer").json()["total"] == 2
        assert server.get("/health").json()["documents"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGKILL, -9)]
)
def test_no_worker_outlives_the_server(index, ending, status):
    with serving("serve", index) as server:
        [worker] = workers_of(server)
        server.get("/health")
        server.process.send_signal(ending)
        assert server.process.wait() == status
        assert has_ended(worker) if status == 0 else eventually(lambda: has_ended(worker))


def test_a_cancelled_task_costs_no_worker_and_its_reply_goes_to_no_other(index):
    async def run():
        with closing(pool.WorkerPool(index, 1, lambda reply: None)) as workers:
            await workers.start()
            [pid] = workers.pids()
            os.kill(pid, signal.SIGSTOP)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(workers.run(Job(None, repr)), 0.01)
            os.kill(pid, signal.SIGCONT)
            return await workers.run(Job(None, len)), workers.restarts

    assert asyncio.run(run()) == (3, 0)


def test_a_job_that_cannot_be_sent_fails_alone(index):
    async def run():
        with closing(pool.WorkerPool(index, 1, lambda reply: None)) as workers:
            await workers.start()
            with pytest.raises(TypeError, match="pickle"):
                await workers.run(Job(None, len, (memoryview(b""),)))
            return await workers.run(Job(None, len)), workers.waiting

    assert asyncio.run(run()) == (3, 0)


class Crash:
    """A task that kills the worker as it arrives there."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGKILL,)


def test_a_task_that_always_crashes_and_a_full_queue_are_refused(index, monkeypatch):
    async def run():
        with closing(pool.WorkerPool(index, 1, lambda reply: None)) as workers:
            await workers.start()
            with pytest.raises(TseError, match="search failed"):
                await workers.run(Job(None, Crash()))
            return await asyncio.gather(
                *(workers.run(Job(None, len)) for _ in range(4)), return_exceptions=True
            )

    monkeypatch.setattr(pool, "MAX_WAITING", 2)
    *answered, refused = asyncio.run(run())
    assert answered == [3, 3, 3]
    assert "too busy" in str(refused)
