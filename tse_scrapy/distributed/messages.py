"""What an owner and its workers write to Redis: JSON beside a version, and a body as plain bytes."""

import json
from dataclasses import dataclass, fields
from typing import Any, get_args

from tse_common.pages import Facts
from tse_scrapy.items import Job, JobResult, Outcome
from tse_scrapy.states import State

VERSION = 3


@dataclass(slots=True)
class Announcement:
    """The owner's word that a crawl is on, or has just ended."""

    owner: str
    ended: bool
    scope: dict[str, Any]  # As Scope.as_data gives it.


@dataclass(slots=True)
class Heartbeat:
    """A worker's word that it is alive, and still at work on these tickets."""

    capacity: int
    held: list[str]
    started: list[str]  # Those whose requests have gone out.


Message = Announcement | Job | Heartbeat | JobResult
_KINDS: dict[str, type[Message]] = {
    "notice": Announcement,
    "job": Job,
    "beat": Heartbeat,
    "result": JobResult,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}
_OUTCOMES = {kind.__name__: kind for kind in get_args(Outcome)}


class UnreadableError(Exception):
    """The message is from another version, or is not ours."""


def encode(message: Message, sender: str = "") -> dict[Any, Any]:
    data = _from_result(message) if isinstance(message, JobResult) else _fields_of(message)
    body = data.pop("body", b"")
    return {
        "version": VERSION,
        "kind": _NAMES[type(message)],
        "from": sender,
        "json": json.dumps(data),
        "body": body,
    }


def decode(entry: dict[bytes, bytes]) -> tuple[Message, str]:
    """The message and its sender."""
    try:
        if int(entry[b"version"]) != VERSION:
            raise UnreadableError
        kind = _KINDS[entry[b"kind"].decode()]
        data = json.loads(entry[b"json"])
        message = _to_result(data, entry[b"body"]) if kind is JobResult else kind(**data)
        return message, entry[b"from"].decode()
    except (LookupError, TypeError, ValueError) as error:
        raise UnreadableError from error


def _fields_of(instance: Any) -> dict[str, Any]:
    """Unlike `asdict`, it copies no list of links."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _from_result(result: JobResult) -> dict[str, Any]:
    outcome = _fields_of(result.outcome)
    body = outcome.pop("body", b"")
    if "facts" in outcome:
        outcome["facts"] = _fields_of(outcome["facts"])
    return _fields_of(result) | {"outcome": outcome, "is": type(result.outcome).__name__, "body": body}


def _to_result(data: dict[str, Any], body: bytes) -> JobResult:
    outcome = dict(data["outcome"])
    if "facts" in outcome:
        outcome["facts"] = Facts(**outcome["facts"])
    if "state" in outcome:
        outcome["state"] = State(outcome["state"])
    if data["is"] == "Content":
        outcome["body"] = body
    return JobResult(
        data["ticket"], data["url"], _OUTCOMES[data["is"]](**outcome), data["pin"], data["private_address"]
    )
