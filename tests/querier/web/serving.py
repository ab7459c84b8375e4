"""The search server in the test's own process, over real HTTP. Its workers are no processes either."""

import asyncio
import csv
import io
import os
import pickle
import re
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from querier.web.app import application
from querier.web.service import Service, Settings
from querier.web.workers import pool
from querier.web.workers.process import JobRunner
from tests.web import Server
from tse_common.web import serving
from tse_common.web.address import ServerAddress

OWNER = {"Authorization": "Bearer owner"}


class InProcessWorker:
    process = SimpleNamespace(pid=os.getpid())
    has_ended = False

    def __init__(self, index):
        self.runner = JobRunner(index)

    async def ask(self, job):
        return pickle.loads(pickle.dumps(self.runner.run(pickle.loads(pickle.dumps(job)))))

    def close(self):
        self.runner = None


@contextmanager
def served(index, extensions=(), token="owner", **settings):
    """Takes the fields of `Settings`. With an empty token, the server makes its own."""
    settings = Settings(index, **settings)
    started = Future()

    async def run():
        address = ServerAddress.of(listener, settings.host, settings.public_names)
        try:
            async with application(Service(settings), address, extensions) as app:
                server = serving.http_server(app)
                started.set_result((server, f"{address.url}{app.access.sign_in_query}"))
                await server.serve([listener])
        except Exception as error:
            started.set_exception(error)

    with serving.listen(settings.host, settings.port) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=lambda: asyncio.run(run()))
        with patch.object(pool, "Worker", InProcessWorker), patch.dict(os.environ, TSE_TOKEN=token):
            thread.start()
            server, link = started.result()
        try:
            yield Server(port, link, None)
        finally:
            server.should_exit = True
            thread.join()


def metric(server, name):
    return float(re.search(rf"^{name} (\S+)", server.get("/metrics", OWNER).text, re.MULTILINE)[1])


def listed(server, name, **query):
    """The rows of one list of the statistics, as dicts."""
    text = server.get("/stats.csv", OWNER, list=name, **query).text
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
