"""One, two and four workers against a slow site with many hosts, and what a page costs the owner.

python -m benchmarks.workers
"""

import asyncio
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from benchmarks import sites
from benchmarks.crawl import count_pages, tse_crawl
from benchmarks.measure import Cost, measure

TEXT = "<p>" + "words of a page " * 600


@contextmanager
def slow_hosts(count: int, pages: int, latency: float) -> Iterator[list[str]]:
    """Serves a tree of pages on each of so many ports, and gives their URLs."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while request := await reader.read(4096):
            path = request.split()[1][1:]
            first = 10 * int(path) + 1 if path.isdigit() else pages
            body = TEXT + "".join(f"<a href={n}>more</a>" for n in range(first, min(first + 10, pages)))
            await asyncio.sleep(latency)
            writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        writer.close()

    loop = asyncio.new_event_loop()
    servers = [loop.run_until_complete(asyncio.start_server(answer, "127.0.0.1", 0)) for _ in range(count)]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/0" for server in servers]


def shared_crawl(seeds: list[str], workers: int, redis: str, slots: int) -> tuple[Cost, int]:
    """What the owner spent, and the pages that it stored. With no workers, a plain crawl."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        file, out = Path(scratch, "seeds"), Path(scratch, "pages")
        file.write_text("\n".join(seeds))
        limit = f"-sCONCURRENT_REQUESTS={slots}"
        for _ in range(workers):
            command = [sys.executable, "-m", "scrapy", "crawl", "tse", f"-aredis={redis}", limit]
            worker = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
            stack.callback(worker.terminate)
            assert worker.stderr
            worker.stderr.readline()  # It says that it is waiting.
        owner = tse_crawl(seeds[0], out, f"seeds={file}", f"redis={redis if workers else ''}")
        cost = measure([*owner, limit])
        return cost, count_pages(out)


@click.command()
@click.option("--hosts", default=40)
@click.option("--pages", default=100, help="On each host.")
@click.option("--latency", default=0.25, help="Seconds before each reply.")
@click.option("--slots", default=32, help="Downloads at once in a process. Few, to stand for a full machine.")
def main(hosts: int, pages: int, latency: float, slots: int) -> None:
    port = sites.unused_port()
    redis = [sites.need("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    print(f"{'Workers':>7}{'Pages':>8}{'Seconds':>9}{'Pages/s':>9}{'Speed-up':>10}{'Owner CPU ms/page':>19}")
    with sites.server(redis, port), slow_hosts(hosts, pages, latency) as seeds:
        with_one = 0.0
        for database, workers in enumerate((1, 2, 4, 0)):
            cost, stored = shared_crawl(seeds, workers, f"redis://127.0.0.1:{port}/{database}", slots)
            with_one = with_one or cost.seconds
            figures = f"{cost.seconds:9.1f}{stored / cost.seconds:9.0f}{with_one / cost.seconds:10.2f}"
            print(
                f"{workers or 'none':>7}{stored:8,}{figures}{1000 * cost.cpu_seconds / stored:19.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
