"""Serves the box's files: `/embed.js` for other sites, the search page's script and styles, and messages."""

import gzip
import mimetypes
from hashlib import blake2b

from fastapi import APIRouter, Request, Response

from querier.box import server_files
from querier.web.service import Service
from tse_common.web.guard import Endpoint
from tse_common.web.site import Site

CACHE_SECONDS = 600


def routes(service: Service, site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    for name, content in server_files(service.catalogue, site.access.named_origins).items():
        router.get(f"/{name}")(_endpoint(name, content))
    return router


def _endpoint(name: str, content: bytes) -> Endpoint:
    media_type, _ = mimetypes.guess_type(name)
    compressed = gzip.compress(content)
    headers = {
        # The page's own files are revalidated each time, since they must match its markup.
        "Cache-Control": "no-cache" if name.startswith("page.") else f"public, max-age={CACHE_SECONDS}",
        "ETag": f'W/"{blake2b(content, digest_size=8).hexdigest()}"',
        "Vary": "Accept-Encoding",
        # Any site may load them, also with `integrity` or under a cross-origin embedder policy.
        "Access-Control-Allow-Origin": "*",
        "Cross-Origin-Resource-Policy": "cross-origin",
    }

    async def send(request: Request) -> Response:
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(compressed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
        return Response(content, 200, headers, media_type)

    return send
