"""Writes to an index on OpenSearch: creates it, sends records in bulk, and publishes feeds."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from http import HTTPStatus
from typing import Any

from indexer.cluster.records import Record
from tse_common.arrays import key_of
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import BLOCKED, ClusterError, Connection, Json
from tse_common.cluster.schema import DEFINITION, Feed, check_versions, foreign_index, read_feeds

TIMEOUT_SECONDS = 120
GRACE_SECONDS = 1  # Replaced records stay so long, for the searches that began before the build went live.
MAX_TEXT_BYTES = 16 * 2**20  # Of one page. Analysed, more would pass OpenSearch's usual cap on a request.
_DELETED_AT_ONCE = 2000
_OVERLOAD_WAITS = (0.5, 1, 2, 4, 8, 16, 32)  # Seconds.


def send_records(index: ClusterIndex, build: int, records: Sequence[Record]) -> list[str]:
    """A job for the pool. Returns the keys of the records that are too large for the cluster.

    Each process waits for its reply before it reads on, which is the back-pressure.
    """
    actions = {
        each.key: _line({"index": {"_id": each.key}}) + _line(each.source() | {"build": build})
        for each in records
        if each.entry.size <= MAX_TEXT_BYTES
    }
    with closing(IndexWriter(index)) as writer:
        return writer.send(actions) + [each.key for each in records if each.key not in actions]


class IndexWriter(Connection):
    """Writes to the index behind the alias that searches use."""

    def __init__(self, index: ClusterIndex) -> None:
        super().__init__(index, TIMEOUT_SECONDS)
        self.name = f"{index.name}.tse1"

    def feeds(self) -> dict[str, Feed]:
        """By name. Raises TseError if the alias or the index is not TSE's."""
        self._exists(self.index.name)
        return {feed.name: feed for feed in read_feeds(self)} if self._exists(self.name) else {}

    def create(self) -> None:
        """Creates the index, or gives an older one today's mapping, which older releases then refuse."""
        try:
            self._call("PUT", "", DEFINITION)
        except ClusterError as error:
            if error.kind != "resource_already_exists_exception":
                raise
            self._call(
                "PUT", "/_mapping", {key: DEFINITION["mappings"][key] for key in ("_meta", "properties")}
            )

    def publish(self, feed: Feed) -> None:
        """Makes a build live by one write, then deletes the records that it replaces."""
        self.refresh()
        self._write(feed)
        self._call("PUT", f"/_alias/{self.index.name}")
        if feed.replaced:
            time.sleep(GRACE_SECONDS)
            self.delete(feed.replaced)
            self.refresh()
            self._write(replace(feed, replaced=[]))

    def remove(self, feed: Feed) -> None:
        """A feed is emptied first and deleted last, so the next build finishes what a killed one began."""
        self._write(replace(feed, build=0, documents=0))
        self._call("POST", "/_delete_by_query", {"query": {"term": {"feed": feed.name}}}, conflicts="proceed")
        self._call("DELETE", _path_of(feed), refresh="true")

    def refresh(self) -> None:
        """Makes all that was sent searchable."""
        if self._call("POST", "/_refresh")["_shards"]["failed"]:
            raise ClusterError(f"A part of {self.index} is down. See that all its nodes are up.")

    def send(self, actions: Mapping[str, str]) -> list[str]:
        """Sends bulk actions, in halves if they pass the cluster's cap. Returns those too large alone."""
        try:
            self._bulk(list(actions.values()))
        except ClusterError as error:
            if error.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise
            items = list(actions.items())
            return self.send(dict(items[::2])) + self.send(dict(items[1::2])) if items[1:] else list(actions)
        return []

    def delete(self, keys: Iterable[str]) -> None:
        actions = [_line({"delete": {"_id": key}}) for key in keys]
        for start in range(0, len(actions), _DELETED_AT_ONCE):
            self._bulk(actions[start : start + _DELETED_AT_ONCE])

    def _bulk(self, actions: Sequence[str]) -> None:
        """Sends again what an overloaded cluster turned down. Any other failure ends the build."""
        waits = list(_OVERLOAD_WAITS)
        while actions:
            items = self._call("POST", "/_bulk", "".join(actions))["items"]
            results = zip(actions, (result for item in items for result in item.values()), strict=True)
            failed = {action: result for action, result in results if "error" in result}
            for result in failed.values():
                error = self.refusal(result["status"], result["error"])
                is_overload = error.status == HTTPStatus.TOO_MANY_REQUESTS and error.kind != BLOCKED
                if not (is_overload and waits):
                    raise error
            if actions := list(failed):
                time.sleep(waits.pop(0))

    def _write(self, feed: Feed) -> None:
        self._call("PUT", _path_of(feed), asdict(feed), refresh="true")

    def _call(self, method: str, path: str, body: Json | str | None = None, **parameters: str) -> Any:
        return self.request(method, f"/{self.name}{path}", body, **parameters)

    def _exists(self, name: str) -> bool:
        try:
            (index,) = self.request("GET", f"/{name}/_mapping").values()
            versions = index["mappings"]["_meta"]
            check_versions(self.index, versions["tse_format"], versions["word_rules"])
        except ClusterError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return False
        except (AttributeError, LookupError, TypeError, ValueError):
            raise foreign_index(self.index) from None
        return True


def _path_of(feed: Feed) -> str:
    return f"/_doc/feed-{key_of(feed.name)}"


def _line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n"
