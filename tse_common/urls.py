"""Addresses: resolving a link as a browser does, and telling when two spellings are one."""

import ada_url


def resolve(base: str, reference: str) -> str | None:
    """The absolute URL of a link, without its fragment, or None if it is not a URL."""
    try:
        return ada_url.join_url(base, reference).partition("#")[0]
    except ValueError:
        return None


def identity(url: str) -> str:
    """A key that all spellings of one resolved URL share. It is for comparing, never for fetching."""
    return url
