"""Addresses: resolving a link as a browser does, and telling when two spellings are one."""

import re
import string
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

import ada_url

DEFAULT_PORTS = {"http": 80, "https": 443, "gemini": 1965}

_PARTS = re.compile(r"([^:/?]+)://(?:[^/?]*@)?(\[[^\]/?]*\]|[^:/?]*)(?::([0-9]{1,5}))?(.*)")
# Starts with a path, and is short enough to remember. Any other link may depend on the page's own name.
_FROM_FOLDER = re.compile(r"(?![^/]*:(?!//))[\w./][^\t\r\n]{0,200}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# An escape, or a character that has no meaning in a URL and that some authors escape and others do not.
_SPELLED_TWO_WAYS = re.compile(r"%[0-9a-fA-F]{2}|[|\[\]^`{}'()!*]")


def resolve(base: str, reference: str) -> str | None:
    """The absolute URL of a link, without its fragment or credentials, or None if it is not a URL."""
    try:
        url = ada_url.join_url(base, reference).partition("#")[0]
    except ValueError:
        return None
    if (url.startswith("http") and "@" not in url) or url.partition(":")[0] not in DEFAULT_PORTS:
        return url
    # Browsers keep credentials, and leave the host, port and empty path of other protocols as they are.
    scheme, name, port, path = split(url)
    if not name.startswith("["):
        name = ada_url.idna_to_ascii(unquote(name).encode()).decode()
    authority = name if port == DEFAULT_PORTS[scheme] else f"{name}:{port}"
    url = f"{scheme}://{authority}/{path.removeprefix('/')}"
    return url if name and ada_url.check_url(f"http://{authority}") and split(url)[1] == name else None


def resolve_all(base: str, references: Iterable[str]) -> dict[str, str | None]:
    """`resolve` for each of a page's links. It is quickest if they come without their fragments."""
    folder = resolve(base, ".") or base
    return {
        reference: _resolve_in_folder(folder, reference) or resolve(base, reference)
        for reference in set(references)
    }


@lru_cache(2**14)
def _resolve_in_folder(folder: str, reference: str) -> str | None:
    """The pages of a folder share most of their links."""
    return resolve(folder, reference) if _FROM_FOLDER.fullmatch(reference) else None


def split(url: str) -> tuple[str, str, int, str]:
    """The scheme, host name, port, and path with query of a resolved URL. Absent parts are empty or 0."""
    if not (parts := _PARTS.match(url)):
        return url.partition(":")[0], "", 0, ""
    scheme, name, port, path = parts.groups()
    return scheme, name, int(port or DEFAULT_PORTS.get(scheme, 0)), path


def host_of(url: str) -> str:
    """The name and port of a resolved URL's server, as in "example.org:443"."""
    _, name, port, _ = split(url)
    return f"{name}:{port}"


def identity(url: str) -> str:
    """A key that all spellings of one resolved URL share. It is for comparing, never for fetching."""
    start = url.find("/", url.find("//") + 2)
    key = url[:start] + _SPELLED_TWO_WAYS.sub(_one_spelling, url[start:])
    return key[:-1] if key.find("?") == len(key) - 1 else key


def _one_spelling(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16)) if len(match[0]) == 3 else match[0]
    return character if character in _UNRESERVED else f"%{ord(character):02X}"
