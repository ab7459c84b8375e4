"""A made-up site, and the ways in which it may break."""

import random
import uuid

from tests.servers import page
from tests.tse_scrapy.crawling import stored
from tests.tse_scrapy.simulation import File
from tse_scrapy.states import State

THEME = "Example Wiki: home, recent changes, help, about us, privacy. Powered by a wiki engine."
AT_ONCE = "0.0001s"  # A hold that has passed by the next refresh.
NOINDEX = '<meta name="robots" content="noindex">'


def prose(seed, length=40):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=3)) for _ in range(length))


def site(count=30, text=prose, theme=THEME, head="", date=100):
    paths = [f"/p{n}" for n in range(count)]
    pages = {
        path: page(f"{theme} <p>{text(n)}", title=f"Page {n}", head=head) for n, path in enumerate(paths)
    }
    pages["/"] = page(f"{theme} <p>{text(999)}", *paths, title="Home", head=head)
    return {path: File(body, date) for path, body in pages.items()}


def bodies(folder):
    return {path: saved.body for path, saved in stored(folder).items() if saved.body}


def as_stored(pages):
    return {path: file.body.encode() for path, file in pages.items() if isinstance(file, File)}


def newer(body):
    return File(body, date=10**6)


def token(path):
    """A request id. On some pages it happens to have no digit."""
    return prose(path, 1) if path.endswith("3") else f"7{prose(path, 1)}"


LOGIN = newer(page(f"{THEME} <p>Please sign in to go on.", "/join", "/help/forgot", title="Sign in"))
FORM = newer(page("<form><input type=password></form>", title="Sign in"))
# From a path and the real page to what is served in its place.
OUTAGES = {
    "login form": lambda path, real: LOGIN,
    "names the page": lambda path, real: newer(page(f"{THEME} Sign in to see {path}", title="Sign in")),
    "keeps the title": lambda path, real: newer(real.body.partition("<p>")[0] + "<p>Members only."),
    "request id": lambda path, real: newer(page(f"Checking your browser. Ray {uuid.uuid4()} at 03:14:15")),
    "names the file": lambda path, real: newer(page(f"Please sign in to see {path[1:]}", title="Sign in")),
    "token": lambda path, real: newer(page(f"Checking your browser. Reference {token(path)}", title="")),
    "Chinese": lambda path, real: newer(page(f"系统维护中。编号{uuid.uuid4().int}")),
    "empty": lambda path, real: newer(""),
    "script alone": lambda path, real: newer(f"<script>solve('{prose(path)}')</script>"),
    "meta refresh": lambda path, real: newer('<meta http-equiv="refresh" content="0; url=/login">'),
    "paywall": lambda path, real: newer(real.body[: real.body.index("<p>") + 80] + " Subscribe to read on."),
    "denied": lambda path, real: State.LOGIN,
    "noindex": lambda path, real: newer(real.body.replace("</head>", f"{NOINDEX}</head>")),
    "redirect": lambda path, real: f"/login?next={path}",
    "binary": lambda path, real: newer("".join(map(chr, random.Random(path).choices(range(128), k=500)))),
    "incomplete": lambda path, real: State.INCOMPLETE,
    "not found": lambda path, real: State.GONE,
}
STAND_INS = ["login form", "names the page", "request id", "Chinese", "paywall"]
TEXTS = {"prose": prose, "one word": lambda n: f"common unique{n}", "a number": lambda n: f"this is part {n}"}


def broken(pages, outage, paths=None):
    during = {path: OUTAGES[outage](path, pages[path]) for path in paths or pages}
    extras = dict.fromkeys(["/login", *(f"/login?next={path}" for path in pages)], LOGIN)
    return pages | during | extras | {"/join": newer(page(prose("join")))}
