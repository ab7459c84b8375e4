"""Addresses as people type them: seeds, files of seeds, and hosts."""

import ipaddress
import re
from collections.abc import Container
from pathlib import Path

from tse_common.errors import TseError
from tse_common.urls import DEFAULT_PORTS, host_of, resolve, split
from tse_scrapy.config.protocols import PROTOCOLS

DATA = Path("data")
MAX_URL_LENGTH = 2048


def typed_url(text: str, routes: bool = False) -> str:
    """The URL that the text means. With no scheme it is https, or http on this machine.

    With `routes`, a fragment such as #/guide stays.
    """
    text = text.strip().strip("\"'<>")
    if re.match(r"(?:[^/?#]*//)?[^/?#]*@", text):
        raise TseError("A URL must not hold a password. Put it in TSE_LOGIN, or in a login file.")
    if not re.match(r"[^/]*://|[/.]", text):
        local = is_loopback(split(f"http://{text.lower()}")[1])
        text = f"{'http' if local else 'https'}://{text}"
    url = resolve(text, text, routes) or ""
    scheme, name, _, _ = split(url)
    if scheme not in PROTOCOLS or not re.fullmatch(r"[\w-][\w.-]*|\[.+\]", name):
        *others, last = (f"{scheme}://" for scheme in PROTOCOLS)
        raise TseError(f"{text!r} is not a URL to crawl. Give one with {', '.join(others)} or {last}.")
    return url


def names_a_folder(text: str) -> bool:
    """Whether a typed seed is a folder that exists, and does not begin with a name such as example.org."""
    text = text.strip()
    first = text.partition("/")[0]
    if not text or re.fullmatch(r"localhost|.*:.*|([\w-]+\.)+([a-z]{2,}|[0-9]+)", first, re.I):
        return False
    try:
        return Path(text).expanduser().is_dir()
    except (OSError, RuntimeError):  # Too long for a path, or the home of no user.
        return False


def read_seeds(path: Path, routes: bool = False) -> list[str]:
    seeds = []
    for number, line in enumerate(read_lines(path, "seeds"), 1):
        try:
            if text := re.split(r"(?:^|\s)#", line)[0].strip():
                seeds.append(typed_url(text, routes))
        except TseError as error:
            raise TseError(f"{path}, line {number}: {error}") from error
    if not seeds:
        raise TseError(f"{path} has no seeds. Write one URL a line.")
    return seeds


def read_lines(path: Path, argument: str) -> list[str]:
    try:
        return path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise TseError(f"Cannot read {path}, given as {argument}: {error.strerror}.") from error
    except UnicodeError as error:
        raise TseError(f"{path}, given as {argument}, is not UTF-8 text. Save it as UTF-8.") from error


def default_directory(seed: str) -> Path:
    """The page directory of a crawl that names none."""
    scheme, name, port, _ = split(typed_url(seed))
    name = name.strip("[]").replace(":", "-")
    return DATA / (name if port == DEFAULT_PORTS[scheme] else f"{name}_{port}")


def host_pattern(text: str) -> str:
    """A typed host as "name:port", or as "name" if any port will do."""
    try:
        url = typed_url(text)
    except TseError as error:
        raise ValueError("a host, such as example.org or example.org:8080") from error
    return host_of(url) if re.search(r":\d+(?:/|$)", text) else split(url)[1]


def host_matches(host: str, patterns: Container[str]) -> bool:
    return host in patterns or host.rpartition(":")[0] in patterns


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
