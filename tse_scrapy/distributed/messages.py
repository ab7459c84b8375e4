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
    """From the owner: a crawl is running, or has just ended."""

    owner: str
    ended: bool
    scope: dict[str, Any]  # As Scope.as_data gives it.


@dataclass(slots=True)
class Heartbeat:
    """From a worker: it is alive, and renews the leases of these tickets."""

    capacity: int
    tickets: list[str]
    started: list[str]  # Those whose requests have gone out.


Message = Announcement | Job | Heartbeat | JobResult
# The only classes that a message may name.
_CLASSES = {each.__name__: each for each in (*get_args(Message | Outcome), Facts)}


class UnreadableError(Exception):
    """The message is from another version, or is not ours."""


def encode(message: Message, sender: str = "") -> dict[Any, Any]:
    entry = {"version": VERSION, "from": sender, "body": b""}

    def as_object(instance: Any) -> dict[str, Any]:
        values = {field.name: getattr(instance, field.name) for field in fields(instance)}
        if "body" in values:
            entry["body"] = values.pop("body")
        return values | {"class": type(instance).__name__}

    entry["json"] = json.dumps(message, default=as_object)
    return entry


def decode(entry: dict[bytes, bytes]) -> tuple[Message, str]:
    """The message and its sender."""

    def from_object(values: dict[str, Any]) -> Any:
        name = values.pop("class", None)
        if name == "Content":
            values["body"] = entry[b"body"]
        elif name == "NoPage":
            values["state"] = State(values["state"])
        return _CLASSES[name](**values) if name else values

    try:
        message = int(entry[b"version"]) == VERSION and json.loads(entry[b"json"], object_hook=from_object)
        if isinstance(message, Message):
            return message, entry[b"from"].decode()
    except (LookupError, TypeError, ValueError) as error:
        raise UnreadableError from error
    raise UnreadableError
