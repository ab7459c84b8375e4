"""Sends the bytes of an imported file, or of a track on the web."""

import ipaddress
import mimetypes
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from http import HTTPStatus, client
from typing import BinaryIO
from urllib.parse import quote, urljoin, urlsplit

from fastapi import HTTPException
from fastapi.responses import FileResponse, Response, StreamingResponse
from starlette.background import BackgroundTask

from querier.engine import Indexed, Origin, SourceFile
from querier.web.files import open_stored, shown_path
from querier.web.usage.dead_links import connection_to, get
from tse_common.kinds import file_name, kind_of

CHUNK_BYTES = 2**16
MAX_REDIRECTS = 5


def imported_file(target: Indexed, download: bool) -> Response:
    assert target.file
    kind = kind_of(target.address.url, "")
    is_inline = not download and kind is not None and kind.name in ("pdf", "audio")
    headers = _headers(shown_path(target.file).rpartition("/")[2], is_inline)
    if stored := open_stored(target):
        facts, body = stored
        if not facts.full_size:
            headers["Content-Length"] = str(os.fstat(body.fileno()).st_size - body.tell())
            return StreamingResponse(_chunks(body, body), headers=headers)
        with body, suppress(OSError):
            assert kind
            source = _open_unchanged(target.file, facts.full_size, body.read(kind.head_bytes))
            by_descriptor = f"/dev/fd/{source.fileno()}"
            return FileResponse(by_descriptor, headers=headers, background=BackgroundTask(source.close))
    raise HTTPException(404, "That file has changed or gone since it was indexed.")


def _open_unchanged(file: SourceFile, size: int, head: bytes) -> BinaryIO:
    """Opens the source of a track, of which only the head was stored. It is checked once it is open."""
    source = os.fdopen(os.open(file.root / file.path, os.O_RDONLY | os.O_NONBLOCK), "rb")
    found = os.fstat(source.fileno())
    is_same_size = stat.S_ISREG(found.st_mode) and found.st_size == size
    if is_same_size and os.pread(source.fileno(), len(head), 0) == head:
        return source
    source.close()
    raise FileNotFoundError


def _crawled_hosts(origins: Mapping[str, Origin]) -> set[str | None]:
    """For a page directory with no record of a crawl, it is the host with most documents."""
    crawled = [url for url, origin in origins.items() if origin.checked_at] or list(origins)[:1]
    return {urlsplit(url).hostname for url in crawled}


def relay(url: str, origins: Mapping[str, Origin]) -> Response | None:
    """Proxies a track as a download, since a browser saves a link's target only from its page's origin.

    A page may embed any URL as a track, even one in the server's own network. So only crawled hosts and
    public addresses are asked, and only audio is passed on. None if the track cannot be relayed.
    """
    name, crawled = file_name(url) or "track", _crawled_hosts(origins)
    with suppress(OSError, ValueError, client.HTTPException):
        for _ in range(MAX_REDIRECTS + 1):
            if urlsplit(url).scheme not in ("http", "https"):
                return None
            with ExitStack() as stack:
                connection = stack.enter_context(closing(connection_to(url)))
                connection.connect()
                peer = ipaddress.ip_address(connection.sock.getpeername()[0])
                if not (peer.is_global or urlsplit(url).hostname in crawled):
                    return None
                reply = stack.enter_context(get(connection, url))
                if HTTPStatus.MULTIPLE_CHOICES <= reply.status < HTTPStatus.BAD_REQUEST:
                    url = urljoin(url, reply.getheader("Location", ""))
                    continue
                kind = kind_of(url, reply.getheader("Content-Type") or "application/octet-stream")
                if reply.status != HTTPStatus.OK or not kind or kind.name != "audio":
                    return None
                length = {} if reply.length is None else {"Content-Length": str(reply.length)}
                return StreamingResponse(_chunks(reply, stack.pop_all()), headers=_headers(name) | length)
    return None


def _headers(name: str, is_inline: bool = False) -> dict[str, str]:
    """An inline file is for the browser's own viewer, which a sandbox would block."""
    disposition = "inline" if is_inline else "attachment"
    policy = "script-src 'none'" if is_inline else "sandbox allow-downloads; default-src 'none'"
    return {
        "Content-Type": (is_inline and mimetypes.guess_type(name)[0]) or "application/octet-stream",
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": policy,
    }


def _chunks(body: BinaryIO | client.HTTPResponse, resources: BinaryIO | ExitStack) -> Iterator[bytes]:
    with resources:
        while chunk := body.read(CHUNK_BYTES):
            yield chunk
