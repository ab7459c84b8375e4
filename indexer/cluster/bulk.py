"""Sends records and deletions in bulk, and checks the result of each."""

import json
import time
from collections.abc import Sequence
from contextlib import closing
from http import HTTPStatus

from indexer.cluster.records import Record
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import ClusterError, Connection

TIMEOUT_SECONDS = 120
BATCH_BYTES = 2**20  # Of text. Analysed, it is about five times as much.
MAX_TEXT_BYTES = 16 * 2**20  # Of one page. Analysed, more would pass OpenSearch's usual cap on a request.
_DELETED_AT_ONCE = 2000
_OVERLOAD_WAITS = (0.5, 1, 2, 4, 8, 16, 32)  # Seconds.


def send_records(index: ClusterIndex, name: str, build: int, records: Sequence[Record]) -> list[str]:
    """A job for the pool. Returns the keys of the records that are too large for the cluster.

    Each process waits for its reply before it reads on, which is the back-pressure.
    """
    actions = {
        each.key: _line({"index": {"_id": each.key}}) + _line(each.source() | {"build": build})
        for each in records
        if each.entry.size <= MAX_TEXT_BYTES
    }
    with closing(Connection(index, TIMEOUT_SECONDS)) as connection:
        refused = _send(connection, name, list(actions.items())) if actions else []
    return refused + [each.key for each in records if each.key not in actions]


def _send(connection: Connection, name: str, actions: Sequence[tuple[str, str]]) -> list[str]:
    """Halves a request until it is within the cluster's cap. Returns the keys that pass it even alone."""
    try:
        _apply(connection, name, [action for _, action in actions])
    except ClusterError as error:
        if error.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise
        if len(actions) == 1:
            return [actions[0][0]]
        half = len(actions) // 2
        return _send(connection, name, actions[:half]) + _send(connection, name, actions[half:])
    return []


def delete_records(connection: Connection, name: str, keys: Sequence[str]) -> None:
    for start in range(0, len(keys), _DELETED_AT_ONCE):
        batch = keys[start : start + _DELETED_AT_ONCE]
        _apply(connection, name, [_line({"delete": {"_id": key}}) for key in batch])


def _apply(connection: Connection, name: str, actions: Sequence[str]) -> None:
    """Sends again what an overloaded cluster turned down. Any other failure ends the build."""
    waits = iter(_OVERLOAD_WAITS)
    while True:
        items = connection.request("POST", f"/{name}/_bulk", "".join(actions))["items"]
        results = [result for item in items for result in item.values()]
        failed = [
            (action, result) for action, result in zip(actions, results, strict=True) if "error" in result
        ]
        if not failed:
            return
        wait = next(waits, None)
        for _, result in failed:
            refusal = connection.refusal(result["status"], result["error"])
            is_overload = (
                refusal.status == HTTPStatus.TOO_MANY_REQUESTS and refusal.kind != "cluster_block_exception"
            )
            if not is_overload or wait is None:
                raise refusal
        time.sleep(wait or 0)
        actions = [action for action, _ in failed]


def _line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n"
