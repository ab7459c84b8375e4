"""Running the crawler as a user does, and reading what it wrote."""

import atexit
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

from tse_common.pages import page_numbers, read_page
from tse_common.urls import split
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.report.status import status
from tse_scrapy.report.why import why

PROJECT = Path(__file__).parents[2]


def command(*options, **arguments):
    """Retries come after hundredths of a second, unless an option says otherwise."""
    pairs = [f"-a{name}={value}" for name, value in arguments.items()]
    return [sys.executable, "-m", "scrapy", "crawl", "tse", "-sRETRY_FIRST_WAIT=0.02", *options, *pairs]


@cache
def _forker():
    """It ends with the tests, when its input closes."""
    argv = [sys.executable, "-m", "tests.tse_scrapy.forking"]
    process = subprocess.Popen(argv, cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def attempt(*options, env=None, **arguments):
    """Runs `scrapy crawl` to its end, in a process of its own."""
    argv = command(*options, **arguments)[2:]
    with NamedTemporaryFile("r") as out, NamedTemporaryFile("r") as errors:
        request = [argv, os.environ | (env or {}), [out.name, errors.name]]
        print(json.dumps(request, default=str), file=_forker().stdin, flush=True)
        done = subprocess.CompletedProcess(argv, int(_forker().stdout.readline()), out.read(), errors.read())
    assert "Traceback" not in done.stderr, done.stderr
    return done


def crawl(*options, **arguments):
    done = attempt(*options, **arguments)
    assert done.returncode == 0, done.stderr
    return done


def refusal(*options, **arguments):
    """The message of a crawl that must fail."""
    done = attempt(*options, **arguments)
    assert done.returncode == 1, done.stderr
    return done.stderr


@contextmanager
def running(*options, env=None, **arguments):
    """A crawler in the background, which is killed at the end of the block."""
    argv, env = command(*options, **arguments), os.environ | (env or {})
    with subprocess.Popen(argv, cwd=PROJECT, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def stored(folder):
    """The pages by path, gone ones too, after checking that no number is missing and no URL doubled."""
    numbers = page_numbers(folder)
    assert numbers == list(range(1, len(numbers) + 1))
    pages = [read_page(folder, number) for number in numbers]
    assert len({page.url for page in pages}) == len(pages)
    return {split(page.url)[3]: page for page in pages}


def depths(folder):
    return {path: page.depth for path, page in stored(folder).items() if page.body}


def explanation(folder, url):
    with CrawlQueue.open(folder) as queue:
        return " ".join(why(queue, url))


def figures(folder):
    with CrawlQueue.open(folder) as queue:
        return status(queue)
