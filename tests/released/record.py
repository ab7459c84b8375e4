"""Records what a release stores and answers: python -m tests.released.record PATH_TO_ITS_TSE FOLDER

The release crawls the sample site through a proxy, so that the stored URLs hold no port and tests can serve
them again. Some files name FOLDER, so record in one such as /srv/search, and then move it here.
"""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

from tests.corpus import PROJECT
from tests.opensearch import cluster
from tests.servers import Website, page

SITE = "http://sample.test/"
QUERIES = [
    "crawler",
    "polite crawlers",
    "pagerank or snippet",
    "page -links",
    '"inverted index"',
    "rank*",
    "title:ranking",
    "url:crawling site:sample.test",
    "robots.txt",
    "pagerenk",
    "why do rare words matter",
    "artist:ada",
    "type:words",
]
ALBUM = page('<h1>Harbour Songs</h1><li class="song" data-by="Ada"><b>Low Tide</b> <a href="1.mp3">Get</a>')
WRAPPER = """\
version = 1
url = '/album'
track = 'li.song'
media = 'a'
title = 'b'
artist = '@data-by'
album = 'h1'
"""
_ENGLISH = [
    ("Wages", "Harbour wages come on Fridays."),
    ("Leave", "Ask for vacation early."),
    ("Keys", "Hand in your keys at the gate."),
]
_GERMAN = [
    ("Lohn", "Der Lohn im Hafen kommt freitags."),
    ("Urlaub", "Den Urlaub bitte früh beantragen."),
    ("Schlüssel", "Die Schlüssel werden am Tor abgegeben."),
]
EDITIONS = {"v1/en": _ENGLISH, "v2/en": _ENGLISH, "v2/de": _GERMAN}
PROJECT_FILES = {
    "tse.toml": """\
index = "all.index"
every = "6h"
synonyms = [["pto", "vacation"]]

[pins]
payroll = "https://docs.test/v2/en/pay.html"

[boosts]
'/canteen' = 3

[serve]
title = "Harbour"

[[site]]
url = "https://docs.test/"
folder = "site"
ignore = ".ad"

[[site]]
folder = "drive"
also = ["text"]
""",
    "drive/notes/tides.txt": "Tide notes\n\nThe ebb is strong at the harbour mouth.\n",
    "site/canteen.html": page("<p>The harbour canteen opens at noon.<p class=ad>Advert", title="Canteen"),
    **{
        f"site/{edition}/{name}.html": page(
            f"<h2 id=rule>{title}</h2><p>{text}<pre>if tired:\n    rest({edition[1]})</pre>",
            title=title,
            head='<meta name="date" content="2024-06-02">',
        ).replace("<html>", f"<html lang={edition[-2:]}>")
        for edition, pages in EDITIONS.items()
        for name, (title, text) in zip(("pay", "leave", "keys"), pages, strict=True)
    },
}
PROJECT_QUERIES = ["pto", "payroll", "harbour", "wages version:1", "urlaub", "ebb", "advert", "canten"]
MEANING_QUERIES = ["respectful spider etiquette", "pagerank"]


def options_in(help_text):
    """The options and subcommands that a command's help lists."""
    lists = help_text.partition("\nOptions:")[2]
    return sorted({*re.findall(r"(?m)^  ([-\w]+)", lists), *re.findall(r"(?<=, |/ )--[-\w]+", lists)})


def run(tse, *arguments, stdin=""):
    done = subprocess.run([tse, *arguments], input=stdin, text=True, check=True, stdout=subprocess.PIPE)
    return done.stdout


def record_crawls(tse):
    """One crawl that finished, one that was killed, and one with a login."""
    sample = PROJECT / "tse/sample/site"
    routes = {SITE + path.name: path.read_bytes() for path in sample.glob("*.html")}
    routes |= {SITE: routes[SITE + "index.html"], SITE + "album": ALBUM}
    with Website(routes) as proxy:
        os.environ["http_proxy"] = proxy.url
        crawl = ["crawl", SITE, "--delay", "0", "--concurrency", "1", "--out"]
        run(tse, *crawl, "finished")
        run(tse, "crawl", SITE + "album", "--out", "finished")
        Path("login.txt").write_text(f"{SITE} basic bot:secret\n")
        Path("login.txt").chmod(0o600)
        run(tse, *crawl, "closed", "--depth", "0", "--login", "login.txt")

        reached = threading.Event()

        def stall(request):
            reached.set()
            threading.Event().wait()

        routes[SITE + "words.html"] = stall
        with subprocess.Popen([tse, *crawl, "interrupted"]) as crawler:
            reached.wait()
            crawler.kill()
    del os.environ["http_proxy"]
    Path("interrupted/.queue.sqlite-shm").unlink()
    Path("status.json").write_text(run(tse, "queue", "finished", "status", "--json"))


def record_answers(tse, file, index, queries, *options):
    Path(file).write_text(run(tse, "query", index, "--json", *options, stdin="\n".join(queries)))


@contextmanager
def relay_to(node):
    """Gives an address that leads to OpenSearch, and the list of requests that changed it.

    A dump would not do, because OpenSearch indexes the records' text without storing it.
    """
    writes = []

    class Relay(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = gzip.decompress(body) if self.headers["Content-Encoding"] else body
            status, reply = send(node, self.command, self.path, body.decode())
            if self.command in ("PUT", "POST") and status < 300 and not re.search("search|count", self.path):
                writes.append([self.command, self.path, body.decode()])
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", writes


def send(node, method, path, body):
    with closing(HTTPConnection(node.host, timeout=120)) as connection:
        connection.request(method, path, body.encode(), {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read()


def record_indexes(tse):
    Path("wrapper.toml").write_text(WRAPPER)
    index = partial(run, tse, "index", "finished", "--wrapper", "wrapper.toml", "--ignore", "ol")
    with cluster() as (node,), relay_to(node) as (address, writes):
        index(f"{address}/sample")
        record_answers(tse, "opensearch-answers.jsonl", f"{address}/sample", QUERIES)
        Path("opensearch-writes.json").write_text(json.dumps(writes))
    index("meaning.index", "--meaning")
    record_answers(tse, "meaning-answers.jsonl", "meaning.index", MEANING_QUERIES, "--match", "best")
    index()
    record_answers(tse, "answers.jsonl", "finished.index", QUERIES)
    Path("export.jsonl").write_text(run(tse, "export", "finished.index"))


def record_project(tse):
    for name, content in PROJECT_FILES.items():
        Path("project", name).parent.mkdir(parents=True, exist_ok=True)
        Path("project", name).write_text(content)
    run(tse, "build", "project")
    options = ["--match", "best", "--facets"]
    record_answers(tse, "project-answers.jsonl", "project/all.index", PROJECT_QUERIES, *options)


def record_surface(tse):
    """The commands' options, the server's routes, and its statistics."""
    commands = re.findall(r"(?m)^  (\w+)  ", run(tse, "--help"))
    options = {name: options_in(run(tse, name, "--help")) for name in commands}
    Path("options.json").write_text(json.dumps(options))

    serve = [tse, "serve", "finished.index", "--port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        address = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+/", line)))
        for query in ("ptarmigan", "crawler", "crawler"):
            urlopen(f"{address}api/search?q={query}").read()
        Path("openapi.json").write_bytes(urlopen(f"{address}openapi.json").read())
        server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    program = shutil.which(sys.argv[1])
    Path(sys.argv[2]).mkdir()
    os.chdir(sys.argv[2])
    for record in (record_crawls, record_indexes, record_project, record_surface):
        record(program)
