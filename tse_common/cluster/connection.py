"""Requests to OpenSearch, with retries. Every failure becomes a sentence, and no answer is partial."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tse_common.cluster.address import PASSWORD_VARIABLE, ClusterIndex
from tse_common.errors import TseError, needs_extra

USER_VARIABLE = "TSE_OPENSEARCH_USER"
KEY_VARIABLE = "TSE_OPENSEARCH_KEY"
AUTHORITIES_VARIABLE = "TSE_OPENSEARCH_CA"
RETRY_WAITS = (0.1, 0.3, 1, 2)  # Seconds.
BLOCKED = "cluster_block_exception"  # A kind of error.
_TRANSIENT = ("N/A", 429, 500, 502, 503, 504)  # The first is the client's status for no reply.
_SCANNED_AT_ONCE = 1000

Json = dict[str, Any]


class ClusterError(TseError):
    """OpenSearch refused a request, or could not be asked."""

    def __init__(self, message: str, status: int | str = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind  # OpenSearch's name for the cause.


class Connection:
    def __init__(self, index: ClusterIndex, timeout: float) -> None:
        with needs_extra("opensearch", "An index on OpenSearch"):
            import opensearchpy

        logging.getLogger("opensearch").disabled = True  # It would log each error that we report.
        self.index = index
        self.name = index.name  # The index or alias that is searched.
        self._errors = opensearchpy.exceptions
        key, password = os.environ.get(KEY_VARIABLE), os.environ.get(PASSWORD_VARIABLE)
        user = os.environ.get(USER_VARIABLE) or "admin"
        self._has_login = bool(key or password)
        authorities = os.environ.get(AUTHORITIES_VARIABLE) or None
        if authorities and not Path(authorities).is_file():
            raise TseError(
                f"{AUTHORITIES_VARIABLE} names {authorities}, which is not a file. Name a PEM file."
            )
        self._transport = opensearchpy.OpenSearch(
            index.node_urls,
            http_auth=(user, password) if password and not key else None,
            headers={"Authorization": f"ApiKey {key}"} if key else None,
            ca_certs=authorities,
            timeout=timeout,
            max_retries=len(index.nodes) - 1,
            retry_on_timeout=True,
            retry_on_status=(),  # Or a dead node's silence would hide what a live one has just said.
        ).transport

    def request(self, method: str, path: str, body: Json | str | None = None, **parameters: str) -> Any:
        """Tries each node in turn, and retries a transient failure after a wait."""
        waits = list(RETRY_WAITS)
        while True:
            try:
                return self._transport.perform_request(method, path, dict(parameters), body)
            except self._errors.TransportError as error:
                failure = self._translated(error)
            except self._errors.OpenSearchException as error:
                raise ClusterError(
                    f"{self.index} does not answer as OpenSearch does. Check the URL."
                ) from error
            if failure.status not in _TRANSIENT or not waits:
                raise failure
            time.sleep(waits.pop(0))

    def search(self, body: Json) -> Json:
        """Raises ClusterError unless every shard has answered."""
        reply: Json = self.request(
            "POST", f"/{self.name}/_search", body, allow_partial_search_results="false"
        )
        shards = reply["_shards"]
        if reply["timed_out"] or shards["successful"] < shards["total"]:
            raise ClusterError(f"Only a part of {self.index} answered. See that all its nodes are up.")
        return reply

    def scan(self, body: Json) -> Iterator[Json]:
        """Gives every hit of a search. Its `sort` must tell any two apart."""
        page = body | {"size": _SCANNED_AT_ONCE, "track_total_hits": False}
        while hits := self.search(page)["hits"]["hits"]:
            yield from hits
            page["search_after"] = hits[-1]["sort"]

    def close(self) -> None:
        self._transport.close()

    def refusal(self, status: int, error: Mapping[str, Any]) -> ClusterError:
        """The error for the `error` object of a reply, or of one item of a bulk reply."""
        while cause := error.get("caused_by") or next(iter(error.get("root_cause", ())), None):
            error = cause
        kind = error.get("type", "")
        reason = str(error.get("reason") or kind or f"HTTP {status}")[:300]
        if kind == "index_not_found_exception":
            message = f"There is no index at {self.index}. Build one with: tse index PAGES {self.index}"
        elif kind == BLOCKED:
            message = f"{self.index} is blocked, as when a disk is full: {reason} Mend that, and try again."
        elif status == 403 and self._has_login:
            message = f"OpenSearch at {self.index} does not allow this login that request: {reason}."
        elif status in (401, 403):
            message = (
                f"OpenSearch at {self.index} refuses the login ({reason}). "
                f"{'Check' if self._has_login else 'Set'} {USER_VARIABLE} and {PASSWORD_VARIABLE}, "
                f"or {KEY_VARIABLE}."
            )
        elif status == 429:
            message = f"OpenSearch at {self.index} is overloaded ({reason}). Try again later."
        elif status == 503:
            message = f"A part of {self.index} is down ({reason}). See that all its nodes are up."
        else:
            message = f"OpenSearch at {self.index} refused a request: {reason}."
        return ClusterError(message, status, kind)

    def _translated(self, error: Any) -> ClusterError:
        if isinstance(error, self._errors.SSLError):
            return ClusterError(
                f"No TLS connection could be made to {self.index}. For a certificate of your own, "
                f"name its authority's PEM file in {AUTHORITIES_VARIABLE}."
            )
        if isinstance(error, self._errors.ConnectionTimeout):
            return ClusterError(f"OpenSearch at {self.index} took too long to answer. Try again later.")
        if isinstance(error, self._errors.ConnectionError):
            return ClusterError(f"Cannot reach OpenSearch at {self.index}. Start it, or mend the URL.", "N/A")
        # A proxy, or the security plugin, may give its reason as plain text.
        reply = error.info if isinstance(error.info, dict) else {"error": error.error}
        details = reply.get("error") or reply.get("message")
        if not isinstance(details, dict):
            details = {"reason": "" if "<" in str(details) else str(details or "").strip()}
        return self.refusal(error.status_code, details)
